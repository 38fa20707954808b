"""Sentence embeddings on this machine. Needs the `local` extra."""

import os
from collections.abc import Sequence
from pathlib import Path

from spanjudge.collectors.errors import InputError

FILES = ("tokenizer.json", "onnx/model.onnx")
MAX_TOKENS = 256


class MiniLm:
    def __init__(self, model: str) -> None:
        """`model` is a folder, or a name on the Hugging Face Hub."""
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Read once, as the library loads.
        try:
            import huggingface_hub
            import onnxruntime
            from tokenizers import Tokenizer, Truncation
        except ImportError as error:
            raise InputError("the local embedder needs an extra: pip install 'spanjudge[local]'") from error

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # So that latency does not depend on the number of cores.
        try:
            tokenizer_file, weights = (
                str(Path(model, name) if Path(model).is_dir() else huggingface_hub.hf_hub_download(model, name))
                for name in FILES
            )
            tokenizer = Tokenizer.from_file(tokenizer_file)
            tokenizer.padding = None
            tokenizer.truncation = Truncation(max_length=MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # The three libraries' errors share no narrower base.
            cause = " ".join(str(error).split())
            raise InputError(f"can't load {' and '.join(FILES)} of the model {model}: {cause}") from error

    def __call__(self, texts: Sequence[str]) -> list[list[float]]:
        # One at a time: on one thread a batch gains nothing, and pays for its padding.
        return [self._embed(text) for text in texts]

    def _embed(self, text: str) -> list[float]:
        import numpy

        ids = numpy.array([self._tokenizer.encode(text).ids], dtype=numpy.int64)
        inputs = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
        states = self._session.run(None, {wanted.name: inputs[wanted.name] for wanted in self._session.get_inputs()})
        return [float(value) for value in states[0][0].mean(axis=0)]
