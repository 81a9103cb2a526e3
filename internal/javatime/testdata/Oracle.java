import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.text.SimpleDateFormat;
import java.util.Date;
import java.util.Locale;
import java.util.TimeZone;
import org.joda.time.DateTimeZone;
import org.joda.time.format.DateTimeFormat;

/**
 * Reads lines of a pattern, a tab and a value. With "parse" it writes the value's
 * milliseconds by Joda-Time, or "error"; with "format" it writes those milliseconds as a date.
 */
public class Oracle {
  public static void main(String[] args) throws Exception {
    Locale.setDefault(Locale.US);
    TimeZone.setDefault(TimeZone.getTimeZone(args[1]));
    DateTimeZone.setDefault(DateTimeZone.forID(args[1]));
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = in.readLine()) != null; ) {
      String[] fields = line.split("\t", -1);
      try {
        if (args[0].equals("parse")) {
          System.out.println(DateTimeFormat.forPattern(fields[0]).parseDateTime(fields[1]).getMillis());
        } else {
          System.out.println(new SimpleDateFormat(fields[0]).format(new Date(Long.parseLong(fields[1]))));
        }
      } catch (IllegalArgumentException e) {
        System.out.println("error");
      }
    }
  }
}
