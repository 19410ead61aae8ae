/** What the stand-ins for Kafka's tools share: how they print, and how they fail. */
import { UserError } from '../../host/errors.ts';
import { Output, type Streams } from '../../host/output.ts';
import { escapeControls } from '../../host/wording.ts';
import { describeFailure } from '../process.ts';

/** The release of Kafka whose tools these imitate. */
export const KAFKA_VERSION = '4.4.0';

export const USE_KAFKAS_TOOL = "run Kafka's own tool against this broker, as from the apache/kafka image";

export type ShutdownHook = () => Promise<void>;

export interface ToolStreams extends Streams {
  readonly output: Output;
  /** Adds a line to standard output. Tabs stay, because they separate the columns of Kafka's tools. */
  readonly print: (line: string) => void;
  /** The tool adds here what it must still do if a signal ends it, as Kafka's tools do in a shutdown hook. */
  readonly shutdownHooks: ShutdownHook[];
}

/** Resolves with the exit code, or with nothing for 0. */
export type Tool = (args: readonly string[], streams: ToolStreams) => Promise<number | void>;

/** A failure whose message is complete. Where Kafka's tool has the same failure, the message is Kafka's. */
export class ToolError extends UserError {
  constructor(message: string) {
    super('OTTLA_REFUSED', message);
  }
}

/** Ends a tool that was asked for `--version`, from wherever its options are parsed. */
export class VersionRequest extends Error {}

/** Runs a tool, and returns its exit code. */
export async function runTool(
  name: string,
  tool: Tool,
  args: readonly string[],
  streams: Streams,
  shutdownHooks: ShutdownHook[],
): Promise<number> {
  const output = new Output(streams);
  const print = (line: string): void =>
    output.bytes(Buffer.from(`${line.split('\t').map(escapeControls).join('\t')}\n`));
  const { stdin, stdout, stderr } = streams;
  try {
    try {
      return (await tool(args, { stdin, stdout, stderr, output, print, shutdownHooks })) ?? 0;
    } catch (error) {
      if (!(error instanceof VersionRequest)) throw error;
      print(KAFKA_VERSION);
      return 0;
    } finally {
      await output.flush();
    }
  } catch (error) {
    stderr.write(`${name}: ${describeFailure(error)}\n`);
    return 1;
  }
}
