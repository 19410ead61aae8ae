package org.apache.kafka.common.test.junit;

import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.withSettings;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import kafka.network.SocketServer;
import kafka.server.ControllerServer;
import kafka.server.KafkaBroker;
import kafka.server.KafkaConfig;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.FeatureUpdate;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.TopicListing;
import org.apache.kafka.clients.admin.UpdateFeaturesOptions;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponsePartition;
import org.apache.kafka.common.network.ListenerName;
import org.apache.kafka.common.requests.MetadataRequest;
import org.apache.kafka.common.requests.MetadataResponse;
import org.apache.kafka.common.test.ClusterInstance;
import org.apache.kafka.common.test.api.ClusterConfig;
import org.apache.kafka.controller.Controller;
import org.apache.kafka.coordinator.group.GroupCoordinator;
import org.apache.kafka.metadata.LeaderAndIsr;
import org.apache.kafka.metadata.MetadataCache;
import org.apache.kafka.server.IntegrationTestUtils;
import org.apache.kafka.test.TestUtils;
import org.mockito.invocation.InvocationOnMock;
import org.mockito.stubbing.Answer;

/**
 * The brokers of one test, which run outside this JVM. Kafka's tests reach into their brokers for settings, ports and
 * metadata. Each object that they reach is a stand-in here, which gets its answer over the wire. A stand-in throws on
 * any call that it does not know, so a test never goes on with an invented value.
 */
final class OutsideCluster {
  private static final ListenerName LISTENER = ListenerName.normalised("PLAINTEXT");
  private static final Map<String, String> OFFSETS_TOPIC =
      Map.of("cleanup.policy", "compact", "compression.type", "producer", "segment.bytes", "104857600");

  private final ClusterConfig config;
  private final Map<Integer, Integer> ports = new TreeMap<>();
  private Integer clusterId;

  OutsideCluster(ClusterConfig config) {
    this.config = config;
  }

  void start(String method) throws Exception {
    JsonNode started = Host.call("start", config.numBrokers(), config.serverProperties(), method);
    clusterId = started.get("id").asInt();
    for (JsonNode node : started.get("nodes")) ports.put(node.get("nodeId").asInt(), node.get("port").asInt());
    if (!config.features().isEmpty()) downgradeFeatures();
  }

  void stop() {
    if (clusterId != null) Host.call("dispose", clusterId);
  }

  /** Kafka's own runner formats the directory with these levels. Ottla has no format step. */
  private void downgradeFeatures() throws Exception {
    Map<String, FeatureUpdate> updates = new HashMap<>();
    config.features().forEach((feature, level) ->
        updates.put(feature.featureName(), new FeatureUpdate(level, FeatureUpdate.UpgradeType.SAFE_DOWNGRADE)));
    try (Admin admin = admin()) {
      admin.updateFeatures(updates, new UpdateFeaturesOptions()).all().get();
      TestUtils.waitForCondition(() -> {
        var levels = admin.describeFeatures().featureMetadata().get().finalizedFeatures();
        return updates.entrySet().stream().allMatch(update -> update.getValue().maxVersionLevel()
            == (levels.containsKey(update.getKey()) ? levels.get(update.getKey()).maxVersionLevel() : 0));
      }, "The broker did not apply the feature levels.");
    }
  }

  private String bootstrapServers() {
    return ports.values().stream().map(port -> "127.0.0.1:" + port).collect(Collectors.joining(","));
  }

  private Admin admin() {
    return Admin.create(Map.of("bootstrap.servers", bootstrapServers()));
  }

  ClusterInstance asInstance() {
    return standIn(ClusterInstance.class, call -> switch (call.getMethod().getName()) {
      case "config" -> config;
      case "bootstrapServers" -> bootstrapServers();
      case "clientListener" -> LISTENER;
      case "brokerBoundPorts" -> List.copyOf(ports.values());
      case "brokers" -> new TreeMap<>(ports.keySet().stream().collect(Collectors.toMap(id -> id, this::broker)));
      case "controllerIds" -> Set.of(0);
      case "controllers" -> controllers();
      case "shutdownBroker", "startBroker" -> {
        Host.call(call.getMethod().getName(), clusterId, call.getArgument(0));
        yield null;
      }
      case "waitTopicCreation" -> waitForTopic(call.getArgument(0), call.getArgument(1));
      case "admin" -> admin();
      default -> unknown(call);
    });
  }

  private KafkaBroker broker(int nodeId) {
    int port = ports.get(nodeId);
    return standIn(KafkaBroker.class, call -> switch (call.getMethod().getName()) {
      case "config" -> settings(nodeId);
      case "boundPort" -> port;
      case "socketServer" -> standIn(SocketServer.class, "boundPort", inner -> port);
      case "groupCoordinator" -> standIn(GroupCoordinator.class, "groupMetadataTopicConfigs", inner -> OFFSETS_TOPIC);
      case "metadataCache" -> metadataCache(port);
      default -> unknown(call);
    });
  }

  private KafkaConfig settings(int nodeId) {
    Properties settings = new Properties();
    settings.putAll(Map.of(
        "process.roles", "broker",
        "node.id", "" + nodeId,
        "listeners", "PLAINTEXT://127.0.0.1:" + ports.get(nodeId),
        "controller.listener.names", "CONTROLLER",
        "controller.quorum.voters", "3000@127.0.0.1:1"));
    settings.putAll(config.serverProperties());
    return KafkaConfig.fromProps(settings, false);
  }

  private static MetadataCache metadataCache(int port) {
    return standIn(MetadataCache.class, call -> switch (call.getMethod().getName()) {
      case "numPartitions" -> Optional.of(partitions(port, call.getArgument(0)).size()).filter(count -> count > 0);
      case "getLeaderAndIsr" -> partitions(port, call.getArgument(0)).stream()
          .filter(partition -> call.getArgument(1).equals(partition.partitionIndex()))
          .map(partition -> new LeaderAndIsr(partition.leaderId(), partition.isrNodes()))
          .findAny();
      default -> unknown(call);
    });
  }

  private static List<MetadataResponsePartition> partitions(int port, String topic) throws Exception {
    MetadataResponse response = IntegrationTestUtils.connectAndReceive(new MetadataRequest.Builder(List.of(topic), false).build(), port);
    return response.data().topics().find(topic).partitions();
  }

  private Void waitForTopic(String topic, int count) throws InterruptedException {
    for (int port : ports.values())
      TestUtils.waitForCondition(() -> partitions(port, topic).size() == count, "A broker lacks the topic " + topic);
    return null;
  }

  /**
   * The map is empty for the helpers that would wait on each controller's log, since they also wait for the topic on
   * each broker. It still gives a controller to the one helper that asks for the ids of topics.
   */
  private Map<Integer, ControllerServer> controllers() {
    Controller controller = standIn(Controller.class, "findAllTopicIds", call -> {
      try (Admin admin = admin()) {
        var topics = admin.listTopics(new ListTopicsOptions().listInternal(true)).listings().get();
        return CompletableFuture.completedFuture(topics.stream().collect(Collectors.toMap(TopicListing::name, TopicListing::topicId)));
      }
    });
    return new HashMap<>() {
      @Override
      public ControllerServer get(Object id) {
        return standIn(ControllerServer.class, "controller", call -> controller);
      }
    };
  }

  private static <T> T standIn(Class<T> type, Answer<?> answer) {
    return mock(type, withSettings().stubOnly().defaultAnswer(answer));
  }

  private static <T> T standIn(Class<T> type, String method, Answer<?> answer) {
    return standIn(type, call -> call.getMethod().getName().equals(method) ? answer.answer(call) : unknown(call));
  }

  private static Object unknown(InvocationOnMock call) {
    throw new UnsupportedOperationException("A broker in another process has no " + call.getMethod());
  }
}
