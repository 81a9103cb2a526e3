import org.joda.time.DateTimeZone;
import org.joda.time.format.DateTimeFormat;

/**
 * Reads lines of a pattern, a tab and a value. With "parse" it writes the value's
 * milliseconds by Joda-Time, or "error"; with "format" it writes those milliseconds as a date.
 */
void main(String[] args) throws Exception {
  Locale.setDefault(Locale.US);
  TimeZone.setDefault(TimeZone.getTimeZone(args[1]));
  DateTimeZone.setDefault(DateTimeZone.forID(args[1]));
  for (String line; (line = IO.readln()) != null; ) {
    String[] fields = line.split("\t", -1);
    try {
      if (args[0].equals("parse")) {
        IO.println(DateTimeFormat.forPattern(fields[0]).parseDateTime(fields[1]).getMillis());
      } else {
        IO.println(new SimpleDateFormat(fields[0]).format(new Date(Long.parseLong(fields[1]))));
      }
    } catch (IllegalArgumentException _) {
      IO.println("error");
    }
  }
}
