package org.apache.kafka.common.test.junit;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Talks to suite.ts, which owns the brokers. Each message is one line of JSON on a standard stream. */
final class Host {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final PrintStream OUT = System.out;
  private static final AtomicInteger LAST_ID = new AtomicInteger();
  private static final Map<Integer, CompletableFuture<JsonNode>> WAITING = new ConcurrentHashMap<>();

  static void takeStandardStreams() {
    System.setOut(System.err);
    new Thread(() -> {
      new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)).lines().forEach(Host::receive);
      System.exit(1);
    }).start();
  }

  private static void receive(String line) {
    try {
      JsonNode reply = JSON.readTree(line);
      WAITING.remove(reply.get("id").asInt()).complete(reply);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  static void send(Map<String, ?> message) {
    OUT.println(JSON.valueToTree(message).toString());
  }

  static JsonNode call(String method, Object... args) {
    int id = LAST_ID.incrementAndGet();
    CompletableFuture<JsonNode> waiting = new CompletableFuture<>();
    WAITING.put(id, waiting);
    send(Map.of("id", id, "method", method, "args", args));
    JsonNode reply = waiting.join();
    if (reply.has("error")) throw new IllegalStateException(reply.get("error").asText());
    return reply.get("result");
  }
}
