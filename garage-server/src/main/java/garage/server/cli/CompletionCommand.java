package garage.server.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(
        name = "completion",
        description = "Print a script that completes garage's words in bash and zsh.",
        footer = "%nExample, for ~/.bashrc or ~/.zshrc:%n  source <(garage completion)")
final class CompletionCommand implements Runnable {
    @Override
    public void run() {
        System.out.print(AutoComplete.bash("garage", GarageCommand.whole()));
    }
}
