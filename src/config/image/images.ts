/** What the start script of each Kafka image reads: its paths, and the variables that are not named after a setting. */

export interface DataPath {
  /** The log directory. In its last part, `{host}` stands for the container's host name, and `{id}` for the node id. */
  readonly path: string;
  /** The mount points of the volumes that people use to keep that directory. */
  readonly volumes: readonly string[];
}

export interface ConfigFile {
  readonly path: string;
  /** The image takes no setting from its `KAFKA_CFG_*` variables if this file is mounted. */
  readonly replacesVariables?: true;
  /** The image writes these settings into the file at each start, so their values there are those of an old container. */
  readonly stale?: readonly string[];
}

interface Image {
  readonly dataPaths: readonly DataPath[];
  readonly configFiles: readonly ConfigFile[];
  /** Each variable, with the setting that it sets. If two set the same one, the later wins. */
  readonly aliases: Readonly<Record<string, string>>;
  /** Each variable that holds a shell command, with the setting that the command's output sets. */
  readonly commands: Readonly<Record<string, string>>;
  /** Matches the variables without a `KAFKA_` prefix that configure something that Ottla does not have. */
  readonly unsupported?: RegExp;
}

/** The image's own volume. It is anonymous unless the user mounts one there. */
export const DEFAULT_DATA_PATH = '/var/lib/kafka/data';

/** A volume at `/tmp` keeps this directory of Apache's image too. It is the last choice, since it may serve another end. */
export const TMP_DATA_PATH = '/tmp/kraft-combined-logs';

const DEBEZIUM_STALE = ['listeners', 'advertised.listeners', 'log.dirs', 'node.id', 'broker.id'];

export const BITNAMI: Image = {
  dataPaths: [
    { path: '/bitnami/kafka/data', volumes: ['/bitnami', '/bitnami/kafka', '/bitnami/kafka/data'] },
  ],
  configFiles: [
    { path: '/bitnami/kafka/config/server.properties', replacesVariables: true },
    { path: '/opt/bitnami/kafka/config/server.properties' },
    { path: '/opt/bitnami/kafka/conf/server.properties' },
  ],
  aliases: {
    KAFKA_LOGS_DIRS: 'log.dirs',
    KAFKA_MAX_MESSAGE_BYTES: 'message.max.bytes',
    KAFKA_PORT_NUMBER: 'port',
    KAFKA_SEGMENT_BYTES: 'log.segment.bytes',
  },
  commands: {
    KAFKA_BROKER_ID_COMMAND: 'node.id',
    KAFKA_CONTROLLER_QUORUM_VOTERS_COMMAND: 'controller.quorum.voters',
    KAFKA_NODE_ID_COMMAND: 'node.id',
  },
  unsupported: /^(BITNAMI_DEBUG|JMX_PORT)$/,
};

/** Bitnami's image looks here for `kafka_jaas.conf`, and for key stores in `certs`. */
export const BITNAMI_CONFIG_DIRECTORIES = [
  '/bitnami/kafka/config',
  '/opt/bitnami/kafka/config',
  '/opt/bitnami/kafka/conf',
];

export const DEBEZIUM: Image = {
  dataPaths: [{ path: '/kafka/data/{id}', volumes: ['/kafka/data'] }],
  configFiles: [
    { path: '/kafka/config/server.properties', stale: DEBEZIUM_STALE },
    { path: '/kafka/config/kraft/server.properties', stale: DEBEZIUM_STALE },
  ],
  aliases: {
    ADVERTISED_HOST_NAME: 'advertised.host.name',
    ADVERTISED_PORT: 'advertised.port',
    BROKER_ID: 'node.id',
    HOST_NAME: 'host.name',
    NODE_ID: 'node.id',
    NODE_ROLE: 'process.roles',
    PORT: 'port',
    ZOOKEEPER_CONNECT: 'zookeeper.connect',
  },
  commands: {},
  unsupported: /^(CONTROLLER_PORT|HEAP_OPTS|JMX(AUTH|HOST|PORT|SSL)|LOG_LEVEL)$/,
};

const WURSTMEISTER: Image = {
  dataPaths: [{ path: '/kafka/kafka-logs-{host}', volumes: ['/kafka'] }],
  configFiles: [{ path: '/opt/kafka/config/server.properties' }],
  aliases: { KAFKA_HOST_NAME: 'host.name', KAFKA_PORT: 'port' },
  commands: { BROKER_ID_COMMAND: 'node.id', RACK_COMMAND: 'broker.rack' },
  unsupported: /^LOG4J_/,
};

const APACHE: Image = {
  dataPaths: [
    { path: TMP_DATA_PATH, volumes: [TMP_DATA_PATH] },
    { path: '/tmp/kafka-logs', volumes: ['/tmp/kafka-logs'] },
  ],
  configFiles: [
    { path: '/mnt/shared/config/server.properties' },
    { path: '/opt/kafka/config/kraft/server.properties' },
  ],
  aliases: {},
  commands: {},
};

/** This covers cp-kafka, cp-server and confluent-local. They write their properties file anew at each start. */
const CONFLUENT: Image = {
  dataPaths: [
    { path: DEFAULT_DATA_PATH, volumes: [DEFAULT_DATA_PATH, '/var/lib/kafka'] },
    // The image's anonymous volume hides `data` in a volume at /var/lib/kafka, so that volume needs another directory.
    { path: '/var/lib/kafka/kafka-logs', volumes: ['/var/lib/kafka'] },
  ],
  configFiles: [],
  aliases: {},
  commands: {},
  unsupported: /^CONFLUENT_/,
};

/** If several paths could serve, that of the earlier image is used. */
export const IMAGES: readonly Image[] = [APACHE, BITNAMI, DEBEZIUM, WURSTMEISTER, CONFLUENT];
