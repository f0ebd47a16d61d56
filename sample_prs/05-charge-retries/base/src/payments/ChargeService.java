package payments;

import java.util.UUID;
import java.util.concurrent.TimeoutException;
import java.util.logging.Logger;

public final class ChargeService {
    private static final Logger LOG = Logger.getLogger(ChargeService.class.getName());

    private final Processor processor;

    public ChargeService(Processor processor) {
        this.processor = processor;
    }

    public Processor.Receipt charge(String orderId, Processor.Card card, long cents)
            throws TimeoutException {
        LOG.info("charging order " + orderId);
        return processor.charge(card, cents, UUID.randomUUID().toString());
    }
}
