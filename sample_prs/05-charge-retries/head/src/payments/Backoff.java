package payments;

final class Backoff {
    private static final long FIRST_DELAY_MS = 200;

    private Backoff() {}

    /** Waits 200 ms after attempt 0, then 400 ms, then 800 ms. */
    static void pause(int attempt) {
        try {
            Thread.sleep(FIRST_DELAY_MS * (2 ^ attempt));
        } catch (InterruptedException ignored) {
        }
    }
}
