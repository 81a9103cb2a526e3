import java.io.File;
import java.nio.ByteBuffer;
import java.util.*;
import org.apache.avro.Schema;
import org.apache.avro.file.*;
import org.apache.avro.generic.*;

/** Writes a container of five records for each codec into the folder args[0]. */
class WriteAvro {
  public static void main(String[] args) throws Exception {
    Schema schema = new Schema.Parser().parse("""
        {"type": "record", "name": "Hit", "namespace": "web.logs", "doc": "A <request>", "fields": [
          {"name": "text", "type": "string"},
          {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
          {"name": "level", "type": {"type": "enum", "name": "Level", "namespace": "common", "symbols": ["LOW", "HIGH"]}},
          {"name": "again", "type": ["null", "common.Level"], "default": null},
          {"name": "sizes", "type": {"type": "array", "items": "double"}},
          {"name": "tags", "type": {"type": "map", "values": "bytes"}},
          {"name": "id", "type": {"type": "fixed", "name": "Id", "size": 2}}]}""");
    for (String codec : List.of("null", "deflate", "snappy", "bzip2")) {
      try (var out = new DataFileWriter<GenericRecord>(new GenericDatumWriter<>(schema))) {
        out.setCodec(CodecFactory.fromString(codec)).create(schema, new File(args[0], codec));
        for (int i = 0; i < 5; i++) {
          var level = new GenericData.EnumSymbol(schema.getField("level").schema(), "HIGH");
          out.append(new GenericRecordBuilder(schema)
              .set("text", codec + i).set("at", 1L << 40).set("level", level).set("again", i % 2 == 0 ? null : level)
              .set("sizes", Collections.nCopies(i, 0.5)).set("tags", Map.of("k", ByteBuffer.allocate(i)))
              .set("id", new GenericData.Fixed(schema.getField("id").schema(), new byte[2])).build());
          if (i == 2) out.sync();
        }
      }
    }
  }
}
