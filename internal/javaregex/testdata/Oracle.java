/**
 * Reads lines of pattern, input and replacement, and writes for each "refused", or
 * whether the input matches whole, the result of replaceAll, and the groups of the
 * first match ("-" for one that took no part). All text is in Base64.
 */
void main() {
  StringBuilder out = new StringBuilder();
  for (String line; (line = IO.readln()) != null; ) {
    String[] fields = line.split(" ", -1);
    try {
      out.append(run(decode(fields[0]), decode(fields[1]), decode(fields[2])));
    } catch (IllegalArgumentException | IndexOutOfBoundsException _) {
      out.append("refused");
    }
    out.append('\n');
  }
  IO.print(out);
}

String run(String regex, String input, String replacement) {
  Pattern pattern = Pattern.compile(regex);
  String result = pattern.matcher(input).matches() + " " + encode(pattern.matcher(input).replaceAll(replacement));
  Matcher first = pattern.matcher(input);
  if (first.find()) {
    for (int i = 0; i <= first.groupCount(); i++) {
      result += " " + encode(first.group(i));
    }
  }
  return result;
}

String decode(String text) {
  return new String(Base64.getDecoder().decode(text), StandardCharsets.UTF_8);
}

String encode(String text) {
  return text == null ? "-" : Base64.getEncoder().encodeToString(text.getBytes(StandardCharsets.UTF_8));
}
