/** The `kafkaVersion` option, which makes the broker negotiate with clients as an older release of Kafka does. */
import { quote } from '../host/wording.ts';
import { badOption, wrongType } from './argument-checks.ts';

/** The lines of releases, newest first. The patch releases of a line all speak the same protocol. */
// prettier-ignore
export const KAFKA_VERSIONS = [
  '4.4', '4.3', '4.2', '4.1', '4.0', '3.9', '3.8', '3.7', '3.6', '3.5', '3.4', '3.3', '3.2', '3.1', '3.0', '2.8',
] as const;

export const NEWEST_KAFKA_VERSION: '4.4' = KAFKA_VERSIONS[0];

export type KafkaVersion = (typeof KAFKA_VERSIONS)[number];
/** A release that lacks some of what Ottla serves. */
export type OlderKafkaVersion = Exclude<KafkaVersion, typeof NEWEST_KAFKA_VERSION>;

/**
 * A version, with what may surround it in the name of Kafka's download (`kafka_2.13-3.6.1`), an image's tag
 * (`3.6.2-debian-12-r3`), a `metadata.version` (`3.6-IV2`) or a release of Amazon MSK (`3.7.x.kraft`).
 */
const VERSION =
  /^(?:v|(?:kafka_)?2\.1[23]-(?=\d\.))?(\d+)(?:\.(\d+)(?:\.(?:\d+|x)){0,2}(?:[-.][a-wyz][\w.-]*)?)?$/i;

/** Confluent Platform has numbers of its own, which are what a compose file or a cloud console often shows. */
function confluentHint(major: number, minor: number): string {
  const contained = major === 6 && minor === 2 ? '2.8' : major >= 7 && `${major - 4}.${minor}`;
  const version = KAFKA_VERSIONS.find((each) => each === contained);
  return version ? ` For Confluent Platform ${major}.${minor}, use ${version}.` : '';
}

/** Reads a version such as 3.6, "3.6.1", "v3.6.x" or 4. `what` names the flag or the option for an error. */
export function parseKafkaVersion(what: string, given: unknown): KafkaVersion {
  if (typeof given !== 'string' && typeof given !== 'number')
    throw wrongType(what, given, "a release of Kafka, such as '3.9'");
  const [, major, minor = '0'] = VERSION.exec(String(given).trim()) ?? [];
  const version = KAFKA_VERSIONS.find((each) => each === `${major}.${minor}`);
  if (version) return version;
  const hint = confluentHint(Number(major), Number(minor));
  throw badOption(
    `${what} cannot be ${quote(String(given))}; use a release of Apache Kafka: 2.8, 3.0 to 3.9, or 4.0 to 4.4.${hint}`,
  );
}
