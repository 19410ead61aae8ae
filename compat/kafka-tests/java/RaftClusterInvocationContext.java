package org.apache.kafka.common.test.junit;

import java.util.List;
import org.apache.kafka.common.test.api.ClusterConfig;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.Extension;
import org.junit.jupiter.api.extension.TestTemplateInvocationContext;

/** Hides Kafka's class of this name, so that each @ClusterTest gets brokers outside the JVM. */
public final class RaftClusterInvocationContext implements TestTemplateInvocationContext {
  private final ClusterConfig config;

  public RaftClusterInvocationContext(String displayName, ClusterConfig config, boolean isCombined) {
    this.config = config;
  }

  @Override
  public List<Extension> getAdditionalExtensions() {
    OutsideCluster cluster = new OutsideCluster(config);
    return List.of(
        (BeforeEachCallback) context -> cluster.start(context.getRequiredTestMethod().getName()),
        (AfterEachCallback) context -> cluster.stop(),
        new ClusterInstanceParameterResolver(cluster.asInstance()));
  }
}
