package garage.tasks.delegation.verify.report;

/** The number of tests with each {@link TestStatus}. Sums saturate at {@link Integer#MAX_VALUE}. */
public record TestCounts(int passed, int failed, int skipped) {
    static final TestCounts ZERO = new TestCounts(0, 0, 0);

    /** Clamps each count to the range from 0 to {@link Integer#MAX_VALUE}. */
    static TestCounts of(long passed, long failed, long skipped) {
        return new TestCounts(clampCount(passed), clampCount(failed), clampCount(skipped));
    }

    public int executed() {
        return clampCount((long) passed + failed);
    }

    int getCount(TestStatus status) {
        return switch (status) {
            case PASSED -> passed;
            case FAILED -> failed;
            case SKIPPED -> skipped;
        };
    }

    TestCounts plus(TestCounts other) {
        return of((long) passed + other.passed, (long) failed + other.failed, (long) skipped + other.skipped);
    }

    TestCounts plus(TestStatus status, int count) {
        return plus(
                switch (status) {
                    case PASSED -> new TestCounts(count, 0, 0);
                    case FAILED -> new TestCounts(0, count, 0);
                    case SKIPPED -> new TestCounts(0, 0, count);
                });
    }

    private static int clampCount(long count) {
        return Math.clamp(count, 0, Integer.MAX_VALUE);
    }
}
