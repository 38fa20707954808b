"""Who may send, and over what."""

import ssl
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, SecretStr


class TlsSettings(BaseModel, extra="forbid", frozen=True):
    cert_file: Path
    """The server's certificate, then any intermediate ones, as PEM."""
    key_file: Path
    """The certificate's private key, as PEM with no passphrase."""
    client_ca_file: Path | None = None
    """Turns mutual TLS on: a client must show a certificate signed by one of these authorities."""

    def server_context(self) -> ssl.SSLContext:
        """Raises `OSError`, with one line that names the file at fault."""
        for file in filter(None, (self.cert_file, self.key_file, self.client_ca_file)):
            try:
                file.open("rb").close()
            except OSError as error:
                raise OSError(f"can't read the TLS file {file}: {error.strerror}") from error
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        try:
            context.load_cert_chain(self.cert_file, self.key_file, password="")  # Else OpenSSL would prompt for one.
        except OSError as error:
            raise OSError(
                f"{self.cert_file} and {self.key_file} are not a PEM certificate and its key, with no passphrase"
            ) from error
        if self.client_ca_file:
            context.verify_mode = ssl.CERT_REQUIRED
            try:
                context.load_verify_locations(self.client_ca_file)
            except OSError as error:
                raise OSError(f"{self.client_ca_file} holds no PEM certificate") from error
        return context


class ReceiverSettings(BaseModel, extra="forbid", frozen=True):
    tokens: list[Annotated[SecretStr, Field(min_length=1)]] = []
    """A sender must give one of these, as a bearer token, a Basic password or `x-api-key`. Empty lets anyone send."""
    tls: TlsSettings | None = None
    """Serves both OTLP ports over TLS."""
