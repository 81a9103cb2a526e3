import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import org.apache.flume.Event;
import org.apache.flume.api.RpcClientFactory;
import org.apache.flume.event.EventBuilder;

/** Sends three events to the port in args[0] with Flume's own client, and prints how its logger shows them. */
public class RpcClient {
  public static void main(String[] args) throws Exception {
    Event one = EventBuilder.withBody("one", StandardCharsets.UTF_8, Map.of("k", "\u00e9"));
    Event two = EventBuilder.withBody(new byte[] {0, -1, '\n'});
    Event three = EventBuilder.withBody("three ".repeat(2000), StandardCharsets.UTF_8);
    var client = RpcClientFactory.getDefaultInstance("127.0.0.1", Integer.parseInt(args[0]));
    client.append(one);
    client.appendBatch(List.of(two, three));
    client.close();
    for (Event event : List.of(one, two, three, EventBuilder.withBody(new byte[0]))) {
      System.out.println("Event: " + org.apache.flume.event.EventHelper.dumpEvent(event));
    }
    System.exit(0);
  }
}
