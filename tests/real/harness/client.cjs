// Drives an official TypeScript client for clients.py: a JSON line in, a JSON line out.
// The first line says where to connect. CommonJS, because only `require` reads NODE_PATH.
const { createInterface } = require("node:readline");

function loadSdk(modern) {
  const modules = modern
    ? ["client", "client/stdio"]
    : ["sdk/client/index.js", "sdk/client/stdio.js", "sdk/client/streamableHttp.js", "sdk/types.js"];
  return Object.assign({}, ...modules.map((name) => require(`@modelcontextprotocol/${name}`)));
}

const questions = [];

async function connect({ target, modern, answers }) {
  const sdk = loadSdk(modern);
  const options = modern ? { versionNegotiation: { mode: "auto" } } : {};
  const client = new sdk.Client({ name: "tenon-tests", version: "1" }, options);
  if (answers.length) {
    client.registerCapabilities({ elicitation: { form: {} } });
    client.setRequestHandler(modern ? "elicitation/create" : sdk.ElicitRequestSchema, ({ params }) => {
      questions.push(params.message);
      const action = answers.shift();
      return action === "accept" ? { action, content: {} } : { action };
    });
  }
  const transport = target.url
    ? new sdk.StreamableHTTPClientTransport(new URL(target.url), { requestInit: { headers: target.headers } })
    : new sdk.StdioClientTransport(target);
  // The older SDK tells the revision to its transport only, and only if that has this method.
  if (!modern && !target.url) {
    transport.setProtocolVersion = (revision) => (transport.protocolVersion = revision);
  }
  await client.connect(transport);
  return { client, revision: modern ? client.getNegotiatedProtocolVersion() : transport.protocolVersion };
}

async function main() {
  let session;
  for await (const line of createInterface({ input: process.stdin })) {
    const message = JSON.parse(line);
    if (session) {
      const answer = await (message ? session.client.callTool(message) : session.client.listTools());
      console.log(JSON.stringify({ ...answer, questions: questions.splice(0) }));
    } else {
      session = await connect(message);
      console.log(JSON.stringify({ revision: session.revision }));
    }
  }
  await session?.client.close();
}

main();
