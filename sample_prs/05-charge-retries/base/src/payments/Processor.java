package payments;

import java.util.concurrent.TimeoutException;

public interface Processor {
    /**
     * Calls that share an idempotency key charge the card at most once.
     *
     * @throws TimeoutException when no answer came; the card may have been charged
     */
    Receipt charge(Card card, long cents, String idempotencyKey) throws TimeoutException;

    record Card(String number, int expiryMonth, int expiryYear) {}

    record Receipt(String id, boolean declined) {}
}
