import java.io.*;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.StandardCharsets;
import java.util.*;
import org.apache.kafka.common.utils.internals.Exit;

/**
 * Runs Kafka's tools one after another in one JVM. A line of input is the class, its standard input in Base64, and its
 * arguments, apart by tabs. A line of output is the exit code, and both streams in Base64.
 */
public class RunTools {
  static class Exited extends Error {}

  static Integer exitCode;

  public static void main(String[] args) throws Exception {
    var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var replies = System.out;
    var hooks = new ArrayList<Runnable>();
    Exit.setShutdownHookAdder((name, hook) -> hooks.add(hook));
    Exit.setExitProcedure((code, message) -> {
      if (exitCode == null) exitCode = code;
      // A tool that catches it must print no more than one that has ended.
      System.setOut(new PrintStream(OutputStream.nullOutputStream()));
      System.setErr(System.out);
      throw new Exited();
    });
    for (String line; (line = lines.readLine()) != null; ) {
      String[] parts = line.split("\t", -1);
      var out = new ByteArrayOutputStream();
      var err = new ByteArrayOutputStream();
      System.setIn(new ByteArrayInputStream(Base64.getDecoder().decode(parts[1])));
      System.setOut(new PrintStream(out, true, "UTF-8"));
      System.setErr(new PrintStream(err, true, "UTF-8"));
      exitCode = null;
      try {
        var main = Class.forName(parts[0]).getMethod("main", String[].class);
        main.invoke(null, (Object) Arrays.copyOfRange(parts, 2, parts.length));
      } catch (InvocationTargetException thrown) {
        if (exitCode == null) {
          thrown.getCause().printStackTrace();
          exitCode = 1;
        }
      }
      hooks.forEach(Runnable::run);
      hooks.clear();
      var base64 = Base64.getEncoder();
      String streams = base64.encodeToString(out.toByteArray()) + "\t" + base64.encodeToString(err.toByteArray());
      replies.println((exitCode == null ? 0 : exitCode) + "\t" + streams);
    }
    Runtime.getRuntime().halt(0);
  }
}
