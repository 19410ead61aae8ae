import type { Node } from '../../api/handler.ts';
import type { Timer } from '../../host/clock.ts';
import { messageOf, UserError } from '../../host/errors.ts';
import type { DataDirectory } from '../../storage/data-directory.ts';
import type { StartupContext } from '../deployment.ts';
import { watchedDisk } from './watched-disk.ts';

/**
 * Takes a log directory offline when its disk fails or it is removed, like Kafka's LogDirFailureChannel (KIP-112).
 *
 * The broker's heartbeats then name the directory, and the controller moves the leadership of its replicas to other
 * brokers (KIP-858). The other directories serve on. The broker stops instead if it has no other directory, or if the
 * controller cannot be told, because only its fencing would then move the leaderships.
 */
export class LogDirFailures {
  readonly #context: StartupContext;
  readonly #timers: Timer[] = [];
  /** These are set while the broker serves. A failure during the start or the stop is that step's own error. */
  #serving: { readonly node: Node; readonly sendHeartbeat: () => void } | undefined;

  constructor(context: StartupContext) {
    const { logManager } = context;
    this.#context = context;
    logManager.context.files.wrapDisk((disk) =>
      watchedDisk(disk, {
        isOffline: (path) => this.#timers.length > 0 && logManager.directoryAround(path)?.isOffline === true,
        onFailure: (path, error) => {
          if (!this.#serving || this.#takeOffline(path, messageOf(error))) return;
          if (logManager.directoryAround(path)) this.#stopBroker(`The disk has failed (${messageOf(error)})`);
        },
      }),
    );
    logManager.guard.survivesLoss = (path) => this.#takeOffline(path, `${path} is gone or cannot be read`);
  }

  start(node: Node, sendHeartbeat: () => void): void {
    this.#serving = { node, sendHeartbeat };
  }

  close(): void {
    this.#serving = undefined;
    for (const timer of this.#timers) timer.cancel();
  }

  /** Returns false if the broker cannot go on without the path's directory. */
  #takeOffline(path: string, problem: string): boolean {
    const { logManager, clock, logger } = this.#context;
    const directory = logManager.directoryAround(path);
    if (!directory || directory.isOffline) return directory !== undefined;
    const hasOther = logManager.logDirectories.some((other) => other !== directory && !other.isOffline);
    if (!hasOther || !this.#serving?.node.image.supportsDirectoryAssignment) return false;
    directory.isOffline = true;
    logManager.guard.unwatch(directory.path);
    logger.error(
      { directory: directory.path, problem },
      'A log directory has failed and is now offline; mend or replace its disk, and restart the broker',
    );
    // The failed operation is still in progress, so its log is closed only after it.
    this.#timers.push(clock.after(0, () => this.#report(directory)));
    return true;
  }

  #report(directory: DataDirectory): void {
    const { logManager, clock, config, nodeId, fail } = this.#context;
    const { node, sendHeartbeat } = this.#serving!;
    if (!logManager.logDirectories.includes(directory)) return;
    try {
      node.replicas.takeOffline(directory);
    } catch (error) {
      return fail(error);
    }
    const id = logManager.idOf(directory);
    node.controller.offlineLogDirs.push(id);
    sendHeartbeat();
    const checkReported = (): void => {
      if (node.image.brokers.get(nodeId)?.logDirs.includes(id))
        this.#stopBroker(
          `${directory.path} has failed, and no controller has answered within log.dir.failure.timeout.ms`,
        );
    };
    this.#timers.push(clock.after(config.get('log.dir.failure.timeout.ms'), checkReported));
  }

  #stopBroker(cause: string): void {
    this.#context.fail(
      new UserError(
        'OTTLA_DIRECTORY_LOST',
        `${cause}, so the broker stops and others take over its partitions; mend or replace the disk, and start it again.`,
      ),
    );
  }
}
