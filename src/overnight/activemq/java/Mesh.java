import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.URI;
import java.net.UnknownHostException;
import java.security.Security;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.Connection;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.command.ActiveMQTopic;
import org.apache.activemq.network.DiscoveryNetworkConnector;
import org.apache.activemq.network.NetworkBridge;
import org.apache.activemq.network.NetworkConnector;

/**
 * Keeps one outgoing link to each peer: to every address of every listed name, and back to any
 * broker that has linked to this one.
 */
final class Mesh {
    static final long UPDATE_MILLIS = 250;

    private static final int LOOKUP_SECONDS = 3;
    private static final long SILENT_UPDATES = 15_000 / UPDATE_MILLIS;
    // ActiveMQ makes a bridge's client id from the names of its connector and of its broker.
    private static final Pattern CALLER = Pattern.compile("mesh-queues-(\\d+)_(.+)_outbound");

    private final BrokerService broker;
    private final Pipe pipe;
    private final int port;
    private final Map<String, List<NetworkConnector>> links = new LinkedHashMap<>();
    private final Map<String, String> brokerAtSpareAddress = new HashMap<>();
    private final Map<String, Long> silentUpdates = new HashMap<>();
    private Set<String> told = Set.of();

    static {
        Security.setProperty("networkaddress.cache.ttl", "" + LOOKUP_SECONDS);
        Security.setProperty("networkaddress.cache.negative.ttl", "" + LOOKUP_SECONDS);
    }

    Mesh(BrokerService broker, Pipe pipe, int port) {
        this.broker = broker;
        this.pipe = pipe;
        this.port = port;
    }

    static String address(String host, Object port) {
        boolean bare = host.contains(":") && !host.startsWith("[");
        return (bare ? "[" + host + "]" : host) + ":" + port;
    }

    void update() throws Exception {
        Set<String> wanted = listed();
        Map<String, String> callers = callers();
        Set<String> linked = new TreeSet<>();
        for (String address : List.copyOf(links.keySet())) {
            // A working link stays whatever the lookup says: a name server's outage is no reason
            // to drop it.
            String name = brokerAt(address);
            if (name != null && !linked.add(name)) {
                brokerAtSpareAddress.put(address, name);
                unlink(address);
            } else if (name == null && !wanted.contains(address) && !callers.containsKey(address)) {
                unlink(address);
            }
        }
        callers.forEach((address, name) -> {
            if (!linked.contains(name)) {
                wanted.add(address);
            }
        });
        brokerAtSpareAddress.values().retainAll(linked);
        for (String address : wanted) {
            if (!links.containsKey(address) && !brokerAtSpareAddress.containsKey(address)) {
                link(address);
            }
        }
        if (!linked.equals(told)) {
            pipe.tell("peers", "names", String.join(" ", told = linked));
        }
        tellUnlinkedPeers();
    }

    /** Once for each outage. ActiveMQ's own warning comes at every attempt, and is switched off. */
    private void tellUnlinkedPeers() {
        silentUpdates.keySet().removeIf(each -> !links.containsKey(each) || brokerAt(each) != null);
        for (String address : links.keySet()) {
            if (brokerAt(address) == null
                    && silentUpdates.merge(address, 1L, Long::sum) == SILENT_UPDATES) {
                pipe.tell("silent", "address", address);
            }
        }
    }

    private Set<String> listed() throws IOException {
        Set<String> addresses = new HashSet<>();
        for (String peer : pipe.all("peer")) {
            int colon = peer.lastIndexOf(':');
            int peerPort = Integer.parseInt(peer.substring(colon + 1));
            InetAddress[] found;
            try {
                found = InetAddress.getAllByName(peer.substring(0, colon));
            } catch (UnknownHostException notYet) {
                continue; // A headless Service has no name until a pod is ready.
            }
            boolean anyIPv4 = Arrays.stream(found).anyMatch(Inet4Address.class::isInstance);
            for (InetAddress host : found) {
                if ((host instanceof Inet4Address || !anyIPv4) && !isSelf(host, peerPort)) {
                    addresses.add(address(host.getHostAddress(), peerPort));
                }
            }
        }
        return addresses;
    }

    private boolean isSelf(InetAddress host, int peerPort) throws IOException {
        InetAddress own = InetAddress.getByName(pipe.get("listen"));
        boolean local = host.isLoopbackAddress() || NetworkInterface.getByInetAddress(host) != null;
        return peerPort == port && (own.isAnyLocalAddress() ? local : own.equals(host));
    }

    /** The name of each broker that has linked to this one, by its address. */
    private Map<String, String> callers() throws Exception {
        Map<String, String> callers = new HashMap<>();
        for (Connection client : broker.getBroker().getClients()) {
            Matcher id = CALLER.matcher(String.valueOf(client.getConnectionId()));
            String from = String.valueOf(client.getRemoteAddress());
            if (id.matches() && from.startsWith("tcp://")
                    && !id.group(2).equals(broker.getBrokerName())) {
                String host = from.substring("tcp://".length(), from.lastIndexOf(':'));
                callers.put(address(host, id.group(1)), id.group(2));
            }
        }
        return callers;
    }

    private String brokerAt(String address) {
        for (NetworkBridge bridge : links.get(address).get(0).activeBridges()) {
            return bridge.getRemoteBrokerName();
        }
        return null;
    }

    private void link(String address) throws Exception {
        // Each of a queue's remote consumers counts, and is sent one message at a time.
        NetworkConnector queues = connector("queues", address);
        queues.setExcludedDestinations(List.of(new ActiveMQTopic(">")));
        queues.setConduitSubscriptions(false);
        queues.setPrefetchSize(1);
        queues.setMessageTTL(-1);
        // A topic's message crosses once, however many subscribers wait for it there.
        NetworkConnector topics = connector("topics", address);
        topics.setExcludedDestinations(List.of(new ActiveMQQueue(">")));
        topics.setBridgeTempDestinations(false);
        topics.addStaticallyIncludedDestination(Rebalancer.TOPIC);

        links.put(address, List.of(queues, topics));
        for (NetworkConnector connector : links.get(address)) {
            broker.addNetworkConnector(connector).start();
        }
    }

    private NetworkConnector connector(String kind, String address) throws Exception {
        NetworkConnector connector = new DiscoveryNetworkConnector(new URI(
                "static:(tcp://" + address + "?connectionTimeout=5000)"
                        + "?useExponentialBackOff=false&initialReconnectDelay=2000"));
        connector.setName("mesh-" + kind + "-" + port);
        connector.setBrokerName(broker.getBrokerName());
        connector.setUserName(pipe.get("user"));
        connector.setPassword(pipe.get("password"));
        connector.setDecreaseNetworkConsumerPriority(true);
        connector.setAlwaysSyncSend(true);
        return connector;
    }

    private void unlink(String address) throws Exception {
        for (NetworkConnector connector : links.remove(address)) {
            connector.stop();
            broker.removeNetworkConnector(connector);
        }
    }
}
