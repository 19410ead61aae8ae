/** Reads the CPU time and memory of a broker's process from the operating system. */
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

interface Process {
  readonly pid: number | undefined;
}

/** USER_HZ, which Linux keeps at 100 whatever its real tick is. */
const TICKS_PER_SECOND = 100;

function pidOf({ pid }: Process): number {
  if (pid === undefined) throw new Error('The broker has ended');
  return pid;
}

function ps(broker: Process, column: string): string {
  const env = { ...process.env, LC_ALL: 'C' };
  return execFileSync('ps', ['-o', `${column}=`, '-p', `${pidOf(broker)}`], { encoding: 'utf8', env }).trim();
}

function statusMiB(broker: Process, field: string): number {
  const status = readFileSync(`/proc/${pidOf(broker)}/status`, 'utf8');
  return Number(new RegExp(`^${field}:\\s*(\\d+) kB`, 'm').exec(status)?.[1]) / 1024;
}

export function residentMiB(broker: Process): number {
  return process.platform === 'linux' ? statusMiB(broker, 'VmRSS') : Number(ps(broker, 'rss')) / 1024;
}

/**
 * Returns the process's peak resident memory. Only Linux records the peak, so elsewhere this returns the present value.
 */
export function peakMiB(broker: Process): number {
  return process.platform === 'linux' ? statusMiB(broker, 'VmHWM') : residentMiB(broker);
}

/** Reads `[hours:]minutes:seconds`, as `ps` prints it. */
export function parseCpuTime(text: string): number {
  return text.split(':').reduce((total, part) => total * 60 + Number(part), 0);
}

/** Returns the CPU time of all the process's threads. */
function cpuTime(broker: Process): { userSeconds: number; seconds: number } {
  // The `ps` of macOS has hundredths of a second. That of Linux has only whole seconds.
  if (process.platform !== 'linux')
    return { userSeconds: parseCpuTime(ps(broker, 'utime')), seconds: parseCpuTime(ps(broker, 'time')) };
  const stat = readFileSync(`/proc/${pidOf(broker)}/stat`, 'utf8');
  // The fields are counted from the end of the command's name, which may contain spaces. utime and stime are then
  // fields 11 and 12.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const userSeconds = Number(fields[11]) / TICKS_PER_SECOND;
  return { userSeconds, seconds: userSeconds + Number(fields[12]) / TICKS_PER_SECOND };
}

/** Returns the sum of user and system time. */
export function cpuSeconds(broker: Process): number {
  return cpuTime(broker).seconds;
}

export interface Load {
  readonly recordsPerSecond: number;
  readonly cpuSecondsPerGB: number;
  /** The part of the CPU time that is spent outside the kernel. */
  readonly userSecondsPerGB: number;
}

/** Runs `work`, which moves `valueBytes` through the processes and returns its rate. */
export async function underLoad(
  processes: readonly Process[],
  valueBytes: number,
  work: () => Promise<number>,
): Promise<Load> {
  const total = (): ReturnType<typeof cpuTime> =>
    processes
      .map(cpuTime)
      .reduce((a, b) => ({ seconds: a.seconds + b.seconds, userSeconds: a.userSeconds + b.userSeconds }));
  const before = total();
  const recordsPerSecond = await work();
  const after = total();
  const gigabytes = valueBytes / 1e9;
  return {
    recordsPerSecond,
    cpuSecondsPerGB: (after.seconds - before.seconds) / gigabytes,
    userSecondsPerGB: (after.userSeconds - before.userSeconds) / gigabytes,
  };
}
