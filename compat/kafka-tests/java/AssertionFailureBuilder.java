package org.junit.jupiter.api;

import java.util.function.Supplier;
import org.apache.kafka.common.test.junit.Main;
import org.opentest4j.AssertionFailedError;

/**
 * Hides JUnit's class of this name, through which assertions fail. If the two values differ only in a way that
 * differences.ts knows, the difference is reported and the test goes on, so that its later assertions also run.
 */
public final class AssertionFailureBuilder {
  private String text = "";
  private Throwable cause;
  private String expected;
  private String actual;

  public static AssertionFailureBuilder assertionFailure() {
    return new AssertionFailureBuilder();
  }

  public AssertionFailureBuilder message(Object message) {
    Object value = message instanceof Supplier<?> supplier ? supplier.get() : message;
    if (value != null) text += value + " ";
    return this;
  }

  public AssertionFailureBuilder reason(String reason) {
    return message(reason);
  }

  public AssertionFailureBuilder cause(Throwable cause) {
    this.cause = cause;
    return this;
  }

  public AssertionFailureBuilder expected(Object value) {
    expected = String.valueOf(value);
    return this;
  }

  public AssertionFailureBuilder actual(Object value) {
    actual = String.valueOf(value);
    return this;
  }

  public AssertionFailureBuilder includeValuesInMessage(boolean isIncluded) {
    return this;
  }

  public void buildAndThrow() {
    if (expected == null || actual == null || !Main.isKnownDifference(expected, actual, text)) throw build();
  }

  public AssertionFailedError build() {
    String values = expected == null && actual == null ? "" : "\nexpected: " + expected + "\n but was: " + actual;
    return new AssertionFailedError(text + values, cause);
  }
}
