package payments;

import java.util.UUID;
import java.util.concurrent.TimeoutException;
import java.util.logging.Logger;

public final class ChargeService {
    private static final Logger LOG = Logger.getLogger(ChargeService.class.getName());
    private static final int MAX_ATTEMPTS = 3;

    private final Processor processor;

    public ChargeService(Processor processor) {
        this.processor = processor;
    }

    public Processor.Receipt charge(String orderId, Processor.Card card, long cents)
            throws TimeoutException {
        LOG.info("charging order " + orderId);
        for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
            try {
                return processor.charge(card, cents, UUID.randomUUID().toString());
            } catch (TimeoutException e) {
                LOG.warning("timed out for order " + orderId + " on " + card);
                Backoff.pause(attempt);
            }
        }
        return null;
    }
}
