// An adapter for a Java library. It needs Java 17 or later. Run this command in this folder:
//   hllcheck conform 'adapter:java Adapter.java' --profile generic
// Add your library with `-cp mylib.jar`. The adapter starts faster if you compile it first.

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

public class Adapter<S> {
  // ---- Calls into your library. Change only this part, and delete TinyHll below. ----
  // If your library does not have an operation, delete its method and remove it from HELLO.

  static final String HELLO = """
      "name": "TinyHll", "precisions": [4, 18], "hash_bits": 64,
      "supports": ["changed", "add_hash", "merge", "count_union", "dump", "load"]""";

  static class Library implements Calls<TinyHll> {
    public TinyHll create() { return new TinyHll(14); }
    public TinyHll createWith(int precision) { return new TinyHll(precision); }
    // add and addHash return true if the sketch changed. If your library does not report changes,
    // return false and remove "changed" from "supports".
    public boolean add(TinyHll sketch, byte[] element) { return sketch.add(element); }
    public boolean addHash(TinyHll sketch, long hash) { return sketch.addHash(hash); }
    public double count(TinyHll sketch) { return sketch.count(); }
    public double countUnion(List<TinyHll> sketches) { return TinyHll.countUnion(sketches); }
    // merge returns the union, which may be `into` or a new sketch.
    public TinyHll merge(TinyHll into, TinyHll source) { return into.merge(source); }
    public byte[] dump(TinyHll sketch) { return sketch.dump(); }
    public TinyHll load(byte[] bytes) { return TinyHll.load(bytes); }
  }

  // ---- The protocol. ----

  interface Calls<S> {
    S create() throws Exception;
    boolean add(S sketch, byte[] element) throws Exception;
    double count(S sketch) throws Exception;
    default S createWith(int precision) throws Exception { throw missing(); }
    default boolean addHash(S sketch, long hash) throws Exception { throw missing(); }
    default double countUnion(List<S> sketches) throws Exception { throw missing(); }
    default S merge(S into, S source) throws Exception { throw missing(); }
    default byte[] dump(S sketch) throws Exception { throw missing(); }
    default S load(byte[] bytes) throws Exception { throw missing(); }
    private Exception missing() { return new Exception("listed in HELLO, but not implemented"); }
  }

  static final HexFormat HEX = HexFormat.of();
  final Map<String, S> sketches = new HashMap<>();
  final Calls<S> library;

  Adapter(Calls<S> library) { this.library = library; }

  // Java has no JSON parser. This is enough, since a request contains only words, numbers and hex.
  static List<String> values(String request, String field) {
    int at = request.indexOf('"' + field + "\":");
    if (at < 0) return List.of();
    String rest = request.substring(at + field.length() + 3);
    if (!rest.startsWith("[")) return List.of(rest.split("[,}]", 2)[0].replace("\"", ""));
    String text = rest.substring(1, rest.indexOf(']'));
    return text.isEmpty() ? List.of() : Arrays.asList(text.replace("\"", "").split(",", -1));
  }

  static String counted(double count) {
    return "\"count\":" + (Double.isFinite(count) ? count : "null");
  }

  List<S> named(String request, String field) {
    return values(request, field).stream().map(sketches::get).toList();
  }

  // Returns the fields of the reply.
  String answer(String request) throws Exception {
    String op = values(request, "op").get(0);
    String id = String.join("", values(request, "id"));
    S sketch = sketches.get(id);
    switch (op) {
      case "hello" -> { return "\"protocol\":1," + HELLO.replace('\n', ' '); }
      case "reset" -> sketches.clear();
      case "new" -> {
        var precision = values(request, "precision").stream().findAny().map(Integer::valueOf);
        sketches.put(id, precision.isEmpty() ? library.create() : library.createWith(precision.get()));
      }
      case "add", "add_hash" -> {
        boolean changed = false;
        for (String hex : values(request, "elements")) {
          changed |= library.add(sketch, HEX.parseHex(hex));
        }
        for (String hex : values(request, "hashes")) {
          changed |= library.addHash(sketch, HexFormat.fromHexDigitsToLong(hex));
        }
        return "\"changed\":" + changed;
      }
      case "count" -> { return counted(library.count(sketch)); }
      case "count_union" -> { return counted(library.countUnion(named(request, "ids"))); }
      case "merge" -> {
        for (S source : named(request, "sources")) sketch = library.merge(sketch, source);
        sketches.put(id, sketch);
      }
      case "dump" -> { return "\"bytes\":\"" + HEX.formatHex(library.dump(sketch)) + '"'; }
      case "load" -> sketches.put(id, library.load(HEX.parseHex(values(request, "bytes").get(0))));
      default -> throw new Exception("unknown operation " + op);
    }
    return "";
  }

  public static void main(String[] arguments) throws IOException {
    var adapter = new Adapter<>(new Library());
    var input = new BufferedReader(new InputStreamReader(System.in), 1 << 16);
    for (String line; (line = input.readLine()) != null; ) {
      String fields;
      try {
        fields = adapter.answer(line.replace(" ", ""));
      } catch (Exception refusal) {
        // Characters that would need escaping in JSON are replaced with spaces.
        fields = "\"error\":\"" + refusal.toString().replaceAll("[^ -~]|[\"\\\\]", " ") + '"';
      }
      System.out.write(("{" + fields + "}\n").getBytes());
      System.out.flush();
    }
  }
}

// The HyperLogLog of Flajolet, Fusy, Gandouet and Meunier (2007), with a hash of 64 bits.
// The class is in this file because `java Adapter.java` compiles only one source file.
class TinyHll {
  final int precision;
  final byte[] registers;

  TinyHll(int precision) {
    if (precision < 4 || precision > 18) throw new IllegalArgumentException("wrong precision");
    this.precision = precision;
    registers = new byte[1 << precision];
  }

  boolean add(byte[] element) {
    long hash = 1;
    for (byte one : element) hash = mix(hash + (one & 255) + 1);
    return addHash(mix(mix(hash)));
  }

  static long mix(long bits) { return (bits ^ bits >>> 32) * 0x9e3779b97f4a7c15L; }

  boolean addHash(long hash) {
    int index = (int) (hash >>> (64 - precision));
    int rank = 1 + Math.min(Long.numberOfLeadingZeros(hash << precision), 64 - precision);
    if (rank <= registers[index]) return false;
    registers[index] = (byte) rank;
    return true;
  }

  double count() {
    double size = registers.length, sum = 0, zeros = 0;
    for (byte rank : registers) {
      sum += 1.0 / (1L << rank);
      if (rank == 0) zeros++;
    }
    double raw = 0.7213 / (1 + 1.079 / size) * size * size / sum;
    return raw <= 2.5 * size && zeros > 0 ? size * Math.log(size / zeros) : raw;
  }

  TinyHll merge(TinyHll source) {
    if (source.precision != precision) throw new IllegalArgumentException("the precisions differ");
    for (int i = 0; i < registers.length; i++) {
      registers[i] = (byte) Math.max(registers[i], source.registers[i]);
    }
    return this;
  }

  static double countUnion(List<TinyHll> sketches) {
    TinyHll union = new TinyHll(sketches.get(0).precision);
    sketches.forEach(union::merge);
    return union.count();
  }

  byte[] dump() { return registers.clone(); }

  static TinyHll load(byte[] bytes) {
    TinyHll sketch = new TinyHll(Integer.numberOfTrailingZeros(bytes.length));
    if (bytes.length != sketch.registers.length) throw new IllegalArgumentException("wrong size");
    System.arraycopy(bytes, 0, sketch.registers, 0, bytes.length);
    return sketch;
  }
}
