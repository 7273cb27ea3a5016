import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.command.ConnectionId;
import org.apache.activemq.command.LocalTransactionId;
import org.apache.activemq.command.MessageAck;
import org.apache.activemq.command.MessageId;
import org.apache.activemq.command.TransactionId;
import org.apache.activemq.store.MessageStore;
import org.apache.activemq.store.kahadb.JournalCommand;
import org.apache.activemq.store.kahadb.KahaDBStore;
import org.apache.activemq.store.kahadb.disk.journal.DataFile;
import org.apache.activemq.store.kahadb.disk.journal.Journal;
import org.apache.activemq.store.kahadb.disk.journal.Location;
import org.apache.activemq.store.kahadb.disk.page.Transaction;
import org.apache.activemq.store.kahadb.disk.util.Sequence;
import org.apache.activemq.util.IdGenerator;

/**
 * A KahaDB opened with no broker on it, so that nothing expires or is redelivered. It deletes no
 * journal file. Where a broker would skip damage and carry on without the messages, it throws.
 */
final class OrphanStore extends KahaDBStore {
    /** An Error, because KahaDB's recovery catches every Exception. */
    static final class Damaged extends Error {
        private static final long serialVersionUID = 1;

        Damaged(String reason) {
            super(reason);
        }
    }

    private final ConnectionId connection = new ConnectionId(new IdGenerator().generateId());
    private long transactions;

    OrphanStore(File directory, BrokerService settings) {
        setDirectory(directory);
        setBrokerService(settings);
        setCheckForCorruptJournalFiles(true);
        setArchiveCorruptedIndex(true);
        setCleanupInterval(0);
        setCleanupOnStop(false);
    }

    /** KahaDB takes a journal file that it cannot read at all for an empty one. */
    static void checkJournalFiles(File directory) throws IOException {
        byte[] header = Journal.BATCH_CONTROL_RECORD_HEADER;
        byte[] unused = Arrays.copyOf(Journal.EOF_RECORD, header.length);
        for (File file : directory.listFiles((parent, name) -> name.matches("db-\\d+\\.log"))) {
            try (InputStream input = new FileInputStream(file)) {
                byte[] start = Arrays.copyOf(input.readNBytes(header.length), header.length);
                if (!Arrays.equals(start, header) && !Arrays.equals(start, unused)
                        && !Arrays.equals(start, new byte[header.length])) {
                    throw new Damaged(file.getName() + " is not a journal file");
                }
            }
        }
    }

    @Override
    public JournalCommand<?> load(Location location) throws IOException {
        try {
            return super.load(location);
        } catch (IOException | RuntimeException error) {
            throw new Damaged("db-" + location.getDataFileId() + ".log has no record at byte "
                    + location.getOffset() + ", where the index expects one");
        }
    }

    /** Replaying the journal skips a corrupt block, so the index never hears of its messages. */
    @Override
    protected void recoverIndex(Transaction tx) throws IOException {
        for (DataFile file : getJournal().getFileMap().values()) {
            Sequence block = file.getCorruptedBlocks().getHead();
            // A block with nothing after it is a write that a power cut tore, and nobody confirmed.
            if (block != null && block.getLast() < file.getFile().length() - 1) {
                String name = file.getFile().getName();
                throw new Damaged(name + " fails its checksum at byte " + block.getFirst());
            }
        }
        super.recoverIndex(tx);
    }

    /** All or none, and synced. */
    void remove(MessageStore queue, List<MessageId> ids) throws IOException {
        TransactionId transaction = new LocalTransactionId(connection, ++transactions);
        for (MessageId id : ids) {
            MessageAck ack = new MessageAck();
            ack.setDestination(queue.getDestination());
            ack.setMessageID(id);
            ack.setTransactionId(transaction);
            queue.removeMessage(new ConnectionContext(), ack);
        }
        createTransactionStore().commit(transaction, false, null, null);
    }

    List<MessageStore> queues() throws Exception {
        List<MessageStore> queues = new ArrayList<>();
        for (ActiveMQDestination destination : getDestinations()) {
            if (destination.isQueue()) {
                MessageStore queue = createQueueMessageStore((ActiveMQQueue) destination);
                queue.start();
                queues.add(queue);
            }
        }
        queues.sort(Comparator.comparing(queue -> queue.getDestination().getPhysicalName()));
        return queues;
    }
}
