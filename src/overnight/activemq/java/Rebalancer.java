import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.activemq.broker.BrokerPluginSupport;
import org.apache.activemq.broker.ProducerBrokerExchange;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.command.ActiveMQTopic;
import org.apache.activemq.command.BrokerId;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.Message;
import org.apache.activemq.command.MessageId;
import org.apache.activemq.command.NetworkBridgeFilter;
import org.apache.activemq.command.ProducerInfo;
import org.apache.activemq.filter.MessageEvaluationContext;
import org.apache.activemq.network.ConditionalNetworkBridgeFilterFactory;
import org.apache.activemq.network.NetworkBridgeFilterFactory;
import org.apache.activemq.state.ProducerState;

/**
 * Lets a broker with idle consumers take back messages that wait at a peer.
 *
 * <p>ActiveMQ forwards a whole backlog to any peer that has a consumer, however busy, and returns
 * none while that consumer stays. The first broker's own workers would then idle to the end. So
 * each broker tells its peers how many messages its consumers could take now, and that many may
 * come back.
 */
final class Rebalancer extends BrokerPluginSupport implements NetworkBridgeFilterFactory {
    // Brokers of different releases share a mesh, so this name cannot change.
    static final ActiveMQTopic TOPIC = new ActiveMQTopic("overnight.mesh.hunger");

    private final ConditionalNetworkBridgeFilterFactory stock =
            new ConditionalNetworkBridgeFilterFactory();
    private final Map<BrokerId, Map<String, Quota>> quotas = new ConcurrentHashMap<>();
    private final Ids ids = new Ids();
    private boolean hadRoom;

    /** One peer's room in one queue. A message may be offered to it several times. */
    private static final class Quota {
        private final Set<MessageId> chosen = new HashSet<>();
        private final int room;

        Quota(int room) {
            this.room = room;
        }

        synchronized boolean admits(MessageId id) {
            return chosen.contains(id) || (chosen.size() < room && chosen.add(id));
        }
    }

    Rebalancer() {
        stock.setReplayWhenNoConsumers(true);
    }

    void announce() throws Exception {
        ActiveMQMessage message = new ActiveMQMessage();
        for (Destination queue : getDestinationMap().values()) {
            if (queue.getActiveMQDestination() instanceof ActiveMQQueue) {
                int room = queue.getConsumers().stream().mapToInt(Rebalancer::room).sum();
                if (room > 0) {
                    message.setProperty(queue.getName(), room);
                }
            }
        }
        boolean hasRoom = !message.getProperties().isEmpty();
        if (hasRoom || hadRoom) {
            message.setDestination(TOPIC);
            message.setMessageId(ids.next());
            message.setProducerId(message.getMessageId().getProducerId());
            ProducerBrokerExchange exchange = new ProducerBrokerExchange();
            exchange.setConnectionContext(getBrokerService().getAdminConnectionContext());
            exchange.setProducerState(new ProducerState(new ProducerInfo()));
            super.send(exchange, message);
        }
        hadRoom = hasRoom;
    }

    private static int room(Subscription consumer) {
        ConsumerInfo info = consumer.getConsumerInfo();
        boolean waits = !info.isNetworkSubscription() && !info.isBrowser() && !consumer.isFull();
        return waits ? Math.max(1, consumer.countBeforeFull()) : 0;
    }

    @Override
    public void send(ProducerBrokerExchange exchange, Message message) throws Exception {
        if (!TOPIC.equals(message.getDestination()) || message.getBrokerPath() == null) {
            super.send(exchange, message);
            return;
        }
        Map<String, Quota> wanted = new ConcurrentHashMap<>();
        message.getProperties().forEach((queue, room) -> wanted.put(queue, new Quota((int) room)));
        quotas.put(message.getBrokerPath()[0], wanted);
        for (String queue : wanted.keySet()) {
            getDestinations(new ActiveMQQueue(queue)).forEach(Destination::wakeup);
        }
    }

    @Override
    public NetworkBridgeFilter create(
            ConsumerInfo info, BrokerId[] peer, int hops, int consumerHops) {
        NetworkBridgeFilter usual = stock.create(info, peer, hops, consumerHops);
        return new NetworkBridgeFilter(info, peer[0], hops, consumerHops) {
            @Override
            protected boolean matchesForwardingFilter(
                    Message message, MessageEvaluationContext at) {
                try {
                    if (usual.matches(at)) {
                        return true;
                    }
                } catch (Exception error) {
                    throw new IllegalStateException(error);
                }
                String queue = message.getDestination().getPhysicalName();
                Quota quota = quotas.getOrDefault(peer[0], Map.of()).get(queue);
                return quota != null && quota.admits(message.getMessageId());
            }
        };
    }
}
