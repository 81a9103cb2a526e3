import java.lang.reflect.Constructor;
import java.net.InetSocketAddress;
import java.util.*;
import org.apache.flume.Context;
import org.apache.flume.Event;
import org.apache.flume.channel.ChannelProcessor;
import org.apache.flume.source.scribe.*;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.server.THsHaServer;
import org.apache.thrift.transport.*;

/**
 * Makes the same Scribe calls to the given port and to Flume's own receiver, and prints the
 * events that Flume makes of them. ScribeSource can only listen on every interface, so its
 * receiver is served from a loopback socket here.
 */
public class ScribeCalls {
  public static void main(String[] args) throws Exception {
    ScribeSource source = new ScribeSource();
    source.setName("r1");
    source.configure(new Context());
    source.setChannelProcessor(new ChannelProcessor(null) {
      @Override public void processEventBatch(List<Event> events) {
        for (Event e : events) {
          System.out.println(e.getHeaders() + " " + Base64.getEncoder().encodeToString(e.getBody()));
        }
      }
    });
    Constructor<?> receiver = Class.forName(ScribeSource.class.getName() + "$Receiver").getDeclaredConstructors()[0];
    receiver.setAccessible(true);
    TNonblockingServerSocket socket = new TNonblockingServerSocket(new InetSocketAddress("127.0.0.1", 0));
    Thread server = new Thread(new THsHaServer(new THsHaServer.Args(socket)
        .processor(new Scribe.Processor<>((Scribe.Iface) receiver.newInstance(source))))::serve);
    server.start();
    int status = 1;
    try {
      for (int port : new int[] {Integer.parseInt(args[0]), socket.getPort()}) {
        call(port, true);
        call(port, false);
      }
      status = 0;
    } catch (Exception e) {
      e.printStackTrace();
    }
    System.exit(status);
  }

  static void call(int port, boolean strict) throws Exception {
    TTransport transport = framed(new TSocket("127.0.0.1", port));
    transport.open();
    Scribe.Client client = new Scribe.Client(new TBinaryProtocol(transport, false, strict));
    List<LogEntry> many = new ArrayList<>();
    for (int i = 0; i < 500; i++) {
      many.add(new LogEntry("c" + i % 3, "line " + i));
    }
    List<LogEntry> odd = List.of(new LogEntry("web", "newline\n"), new LogEntry(null, "no category"),
        new LogEntry("", ""), new LogEntry("\u65e5", "\u5fd7\ud83d\ude00"), new LogEntry("big", "x".repeat(100000)));
    for (List<LogEntry> entries : List.of(odd, List.<LogEntry>of(), many)) {
      if (client.Log(entries) != ResultCode.OK) {
        throw new IllegalStateException("refused by port " + port);
      }
    }
    transport.close();
  }

  /** The class moved between the Thrift releases that Flume uses. */
  static TTransport framed(TTransport inner) throws Exception {
    Class<?> type;
    try {
      type = Class.forName("org.apache.thrift.transport.layered.TFramedTransport");
    } catch (ClassNotFoundException e) {
      type = Class.forName("org.apache.thrift.transport.TFramedTransport");
    }
    return (TTransport) type.getConstructor(TTransport.class).newInstance(inner);
  }
}
