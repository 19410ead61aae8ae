/** `cub kafka-ready` and `ub kafka-ready`, from Confluent's images. They wait until the cluster has enough brokers. */
import { Metadata } from '../../protocol/messages/metadata.ts';
import { MAX_INT32, wholeNumberParser } from '../client/flags.ts';
import { Admin, CallTimeoutError, NotReadyError } from './admin.ts';
import { CONNECTION_OPTIONS, Options } from './options.ts';
import { type Tool, ToolError } from './tool.ts';

const USAGE = 'write kafka-ready -b HOST:PORT [-c FILE] BROKERS SECONDS';

export const kafkaReady: Tool = async ([command, ...args], streams) => {
  if (command !== 'kafka-ready')
    throw new ToolError(`In Ottla's image, the only command is kafka-ready; ${USAGE}, or wait with nc -z.`);
  const options = new Options(args, {
    // The security protocol only chooses among the addresses in ZooKeeper, so beside -b it has no effect.
    valued: [...CONNECTION_OPTIONS, 'security-protocol'],
    aliases: {
      b: 'bootstrap-server',
      bootstrap_broker_list: 'bootstrap-server',
      'bootstrap-servers': 'bootstrap-server',
      c: 'command-config',
      config: 'command-config',
      s: 'security-protocol',
    },
  });
  const [brokersText, secondsText, extra] = options.positionals;
  if (brokersText === undefined || secondsText === undefined || extra !== undefined)
    throw new ToolError(`It takes two numbers; ${USAGE}.`);
  const expected = wholeNumberParser('The number of brokers', 0, MAX_INT32)(brokersText);
  const admin = new Admin(options, streams);
  const seconds = wholeNumberParser('The timeout', 0, MAX_INT32)(secondsText);
  admin.timeoutMs = Math.min(1000 * seconds, MAX_INT32);
  let found = 0;
  try {
    await admin.call('listNodes', async (broker) => {
      found = (await broker.call(Metadata, { topics: [] })).brokers.length;
      if (found < expected) throw new NotReadyError(`Expected ${expected} brokers but found only ${found}.`);
    });
  } catch (error) {
    if (!(error instanceof CallTimeoutError)) throw error;
    throw new ToolError(`Expected ${expected} brokers but found only ${found}.`);
  }
};
