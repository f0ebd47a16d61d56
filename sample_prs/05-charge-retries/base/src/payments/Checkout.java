package payments;

import java.util.concurrent.TimeoutException;

public final class Checkout {
    private final ChargeService charges;

    public Checkout(ChargeService charges) {
        this.charges = charges;
    }

    /** What the shopper is told. */
    public String pay(String orderId, Processor.Card card, long cents) {
        try {
            return charges.charge(orderId, card, cents).declined() ? "declined" : "paid";
        } catch (TimeoutException e) {
            return "pending";
        }
    }
}
