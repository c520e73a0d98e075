package garage.server.cli.verbs;

import static garage.core.ErrorCode.UNAVAILABLE;
import static garage.core.ErrorCode.UPSTREAM_UNREACHABLE;

import garage.core.ErrorCode;

/** The verbs' exit codes. Those from 2 to 11 are the verdicts of {@link Report#exitCode}. */
public final class Exit {
    static final int OK = 0;
    static final int REFUSED = 1;
    static final int NEEDS_A_PERSON = 5;
    static final int FAILED = 6;
    static final int STILL_AT_WORK = 12;

    /** As a shell reports SIGINT and SIGPIPE. */
    static final int INTERRUPTED = 130;

    static final int NO_READER = 141;

    public static final String HELP = """
            Exit codes:
              0     Done
              1     Misuse, or a refusal not listed here
              2-11  A verdict: see garage run --help. For any task or turn, 5 is waiting
                    for a person and 6 is failed
              12    Still at work when --timeout ran out
              20    No answer from the server
              21    The key is missing, wrong, or lacks the scope
              22    Not found
              23    Not possible in its present state
              24    Over a limit or a budget""";

    private Exit() {}

    static int of(ErrorCode refusal) {
        return switch (refusal.status()) {
            case 401, 403 -> 21;
            case 404 -> 22;
            case 409 -> 23;
            case 413, 429, 507 -> 24;
            default -> refusal == UPSTREAM_UNREACHABLE || refusal == UNAVAILABLE ? 20 : REFUSED;
        };
    }
}
