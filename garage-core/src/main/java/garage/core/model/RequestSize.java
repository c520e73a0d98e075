package garage.core.model;

/** What a request's tokens can be told from. An image costs by its pixels, whatever its bytes. */
record RequestSize(long totalBytes, long imageBytes, int images) {
    static final int BYTES_PER_TOKEN = 4;
    static final int TOKENS_PER_IMAGE = 1600;

    private static final int MOST_PER_IMAGE = 8000;
    /** Providers add a prompt of their own about tools. */
    private static final int MOST_ADDED = 1000;

    long likelyTokens() {
        return (totalBytes - imageBytes) / BYTES_PER_TOKEN + (long) images * TOKENS_PER_IMAGE;
    }

    /** No token is shorter than a byte. */
    long mostTokens() {
        return Math.max(totalBytes - imageBytes, MOST_ADDED) + (long) images * MOST_PER_IMAGE;
    }
}
