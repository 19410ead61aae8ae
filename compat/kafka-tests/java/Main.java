package org.apache.kafka.common.test.junit;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.regex.Pattern;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs JUnit tests, and reports each result. The arguments are a pattern for the names, a thread count and classes. */
public final class Main implements TestExecutionListener {
  /** The known differences that the current test has met. */
  private static final ThreadLocal<Set<String>> DIFFERENCES = new InheritableThreadLocal<>();

  public static boolean isKnownDifference(String expected, String actual, String remark) {
    JsonNode differences = Host.call("explain", expected, actual, remark);
    differences.forEach(each -> DIFFERENCES.get().add(each.asText()));
    return !differences.isEmpty();
  }

  public static void main(String[] args) {
    Host.takeStandardStreams();
    Pattern wanted = Pattern.compile(args[0]);
    PostDiscoveryFilter byName = test -> FilterResult.includedIf(
        test.getSource().filter(MethodSource.class::isInstance).map(source -> wanted.matcher(nameOf(source)).find()).orElse(true));
    String parallel = "junit.jupiter.execution.parallel.";
    var request = LauncherDiscoveryRequestBuilder.request()
        .selectors(List.of(args).subList(2, args.length).stream().map(DiscoverySelectors::selectClass).toList())
        .filters(byName)
        .configurationParameters(Map.of(
            "junit.jupiter.extensions.autodetection.enabled", "true",
            parallel + "enabled", "true",
            parallel + "mode.default", "concurrent",
            parallel + "config.strategy", "fixed",
            parallel + "config.fixed.parallelism", args[1],
            parallel + "config.fixed.max-pool-size", args[1]));
    LauncherFactory.create().execute(request.build(), new Main());
    // Some tests leave clients open, whose threads would keep the JVM alive.
    System.exit(0);
  }

  private static String nameOf(TestSource source) {
    if (!(source instanceof MethodSource method)) return source.toString();
    return method.getClassName().replaceAll(".*\\.", "") + "." + method.getMethodName();
  }

  @Override
  public void executionStarted(TestIdentifier test) {
    DIFFERENCES.set(new ConcurrentSkipListSet<>());
  }

  @Override
  public void executionFinished(TestIdentifier test, TestExecutionResult result) {
    if (!test.isTest() && result.getThrowable().isEmpty()) return;
    StringWriter trace = new StringWriter();
    result.getThrowable().ifPresent(error -> error.printStackTrace(new PrintWriter(trace)));
    String name = test.getSource().map(Main::nameOf).orElse(test.getUniqueId());
    // A method with several @ClusterTest annotations runs once for each. Their ids end in #1, #2 and so on.
    String invocation = test.getUniqueIdObject().getLastSegment().getValue();
    if (invocation.startsWith("#") && !invocation.equals("#1")) name += invocation;
    Host.send(Map.of("test", name, "failure", trace.toString(), "differences", DIFFERENCES.get()));
  }
}
