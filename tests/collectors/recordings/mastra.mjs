// Run by record.py, which names the model and where the spans go.
import { createOpenAI } from "@ai-sdk/openai";
import { Mastra } from "@mastra/core";
import { Agent } from "@mastra/core/agent";
import { createTool } from "@mastra/core/tools";
import { Observability } from "@mastra/observability";
import { OtelExporter } from "@mastra/otel-exporter";
import { z } from "zod";

const baseURL = process.env.OPENAI_BASE_URL;
const find_loan = createTool({
  id: "find_loan",
  description: "Find a loan.",
  inputSchema: z.object({ loan_id: z.string() }),
  execute: async ({ loan_id }) => ({ loan_id, due: "2027-01-08", renewable: true }),
});
const renew_loan = createTool({
  id: "renew_loan",
  description: "Renew a loan.",
  inputSchema: z.object({ loan_id: z.string(), weeks: z.number() }),
  execute: async () => Promise.reject(new Error("the catalogue is down")),
});
const loans = new Agent({
  id: "loans",
  name: "loans",
  instructions: "Help the library's members.",
  model: createOpenAI({ baseURL }).chat("gpt-4o"),
  tools: { find_loan, renew_loan },
});
const exporter = new OtelExporter({
  provider: { custom: { endpoint: `${baseURL}/traces`, protocol: "http/protobuf" } },
  signals: { logs: false },
});
const observability = new Observability({ configs: { otel: { serviceName: "library", exporters: [exporter] } } });
const mastra = new Mastra({ agents: { loans }, observability, logger: false });
await mastra.getAgent("loans").generate("Renew loan LN-2041.");
await observability.shutdown();
