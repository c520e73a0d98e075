package garage.server.cli;

import garage.server.Garage;
import garage.server.client.Client;
import garage.server.mcp.Dispatcher;
import garage.server.mcp.Stdio;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

@Command(
        name = "mcp",
        description = "Serve MCP on stdin and stdout, as a client of a running server.",
        footer = "%nEnvironment: GLORP_ENDPOINT (default: " + Client.LOCAL + "), GLORP_API_KEY, GLORP_NAMESPACE.")
final class McpCommand implements Callable<Integer> {

    @Override
    public Integer call() throws IOException, InterruptedException {

        var protocol = System.out;
        System.setOut(System.err); // One stray line from a library would break the client.
        new Stdio(new Dispatcher(Client.from(System.getenv()), Garage.VERSION, null), protocol).serve(System.in);
        return 0;
    }
}
