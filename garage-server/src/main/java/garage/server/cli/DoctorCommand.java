package garage.server.cli;

import garage.core.Json;
import garage.server.client.Terminal;
import garage.server.doctor.Doctor;
import garage.server.doctor.Finding;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "doctor",
        description = {
            "Check the settings, the sandbox, toolchains, the disk and the databases. Exits with 1 if a check fails.",
            "Run it as the server's user, with its environment. The server may be running."
        })
final class DoctorCommand implements Callable<Integer> {
    record Report(boolean ok, List<Finding> checks) {}

    @Mixin
    DataDirectoryOption data = new DataDirectoryOption();

    @Option(
            names = "--providers",
            description =
                    "Also ask the default model, and each profile's, for one tool call. The provider bills those.")
    boolean providers;

    @Option(names = "--json", description = "Print one JSON object.")
    boolean json;

    @Override
    public Integer call() throws IOException, InterruptedException {
        var findings = new ArrayList<Finding>();
        new Doctor(data.root(), System.getenv(), finding -> {
                    findings.add(finding);
                    if (!json) {
                        print(finding);
                    }
                })
                .examine(providers);
        long failures = count(findings, Finding.Status.FAIL);
        System.out.println(
                json
                        ? Json.text(new Report(failures == 0, findings))
                        : "\nFailures: " + failures + ". Warnings: " + count(findings, Finding.Status.WARN) + ".");
        return failures == 0 ? 0 : 1;
    }

    private static long count(List<Finding> findings, Finding.Status status) {
        return findings.stream().filter(finding -> finding.status() == status).count();
    }

    private static void print(Finding finding) {
        String start = "%-5s %-15s "
                .formatted(finding.status() == Finding.Status.OK ? "ok" : finding.status(), finding.check());
        String text = finding.detail() + (finding.cure() == null ? "" : "\n" + finding.cure());
        System.out.println(start + Terminal.harmless(text).replace("\n", "\n" + " ".repeat(start.length())));
    }
}
