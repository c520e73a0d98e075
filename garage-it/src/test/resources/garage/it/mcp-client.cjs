// Drives the official TypeScript client: each line in is {method, params}, and each line out is its result.
const { revision, url, key, command, env } = JSON.parse(process.argv[2]);
const stateless = revision === "2026-07-28";
const { Client, StreamableHTTPClientTransport, StdioClientTransport } = stateless
  ? { ...require("@modelcontextprotocol/client"), ...require("@modelcontextprotocol/client/stdio") }
  : {
      ...require("@modelcontextprotocol/sdk/client/index.js"),
      ...require("@modelcontextprotocol/sdk/client/streamableHttp.js"),
      ...require("@modelcontextprotocol/sdk/client/stdio.js"),
    };

async function main() {
  const client = new Client(
    { name: "test", version: "1" },
    stateless ? { versionNegotiation: { mode: { pin: revision } } } : {},
  );
  // Such as a line on stdout that is not protocol.
  client.onerror = (error) => console.log(JSON.stringify({ thrown: String(error) }));
  await client.connect(
    command
      ? new StdioClientTransport({ command: command[0], args: command.slice(1), env })
      : new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${key}` } } }),
  );
  for await (const line of require("node:readline").createInterface({ input: process.stdin })) {
    const { method, params } = JSON.parse(line);
    console.log(JSON.stringify(await client[method](params)));
  }
  await client.close();
}

main().catch((error) => {
  console.log(JSON.stringify({ thrown: String(error) }));
  process.exit(1);
});
