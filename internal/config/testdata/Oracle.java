/** Answers each line of input, which is text in hexadecimal, with a line of such words. */
void main(String[] args) throws Exception {
  System.setProperty("site", "east");
  HexFormat hex = HexFormat.of();
  for (String line; (line = IO.readln()) != null; ) {
    StringJoiner out = new StringJoiner(" ");
    for (String word : answer(args[0], new String(hex.parseHex(line), StandardCharsets.UTF_8))) {
      out.add("x" + hex.formatHex(word.getBytes(StandardCharsets.UTF_8)));
    }
    IO.println(out);
  }
}

Collection<String> answer(String question, String text) throws Exception {
  Properties properties = new Properties();
  switch (question) {
    case "load":
      try {
        properties.load(new StringReader(text));
      } catch (IllegalArgumentException _) {
        return List.of("refused");
      }
      List<String> pairs = new ArrayList<>();
      properties.forEach((key, value) -> pairs.addAll(List.of((String) key, (String) value)));
      return pairs;
    case "order":
      Map<String, String> map = new HashMap<>();
      for (String name : text.split(" ")) map.put(name, name);
      return map.keySet();
    case "resolve":
      properties.put("key", text);
      Method resolve = Class.forName("org.apache.flume.node.MapResolver").getMethod("resolveProperties", Properties.class);
      resolve.setAccessible(true);
      return List.of((String) ((Map<?, ?>) resolve.invoke(null, properties)).get("key"));
    default:
      properties = (Properties) Class.forName(question).getConstructor().newInstance();
      properties.put("key", text);
      return List.of(properties.getProperty("key"));
  }
}
