import org.apache.activemq.broker.BrokerPluginSupport;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.ProducerBrokerExchange;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.Message;
import org.apache.activemq.command.RemoveInfo;

/** Keeps a forwarded message from being taken for a duplicate or a failed delivery. */
final class Forwarding extends BrokerPluginSupport {
    private final Ids ids = new Ids();

    /** A message can return even before this broker has recorded that it left. */
    @Override
    public void send(ProducerBrokerExchange exchange, Message message) throws Exception {
        if (message.getDestination().isQueue()) {
            ids.renumberIfForwarded(message);
        }
        super.send(exchange, message);
    }

    /**
     * When a remote consumer leaves, ActiveMQ counts a delivery of the message that was about to
     * cross to it. Workers leave after every job, and take a high count for a poison message.
     */
    @Override
    public void removeConsumer(ConnectionContext context, ConsumerInfo info) throws Exception {
        if (info.isNetworkSubscription()) {
            info.setLastDeliveredSequenceId(RemoveInfo.LAST_DELIVERED_UNSET);
        }
        super.removeConsumer(context, info);
    }
}
