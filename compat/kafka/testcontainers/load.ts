/** Testcontainers is not in the root install, so the part of it that we use is declared here. */
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';

export interface ContainerBuilder {
  withEntrypoint(entrypoint: string[]): this;
  withCommand(command: string[]): this;
  withUser(user: string): this;
  withBindMounts(mounts: { source: string; target: string }[]): this;
  withExposedPorts(port: { container: number; host: number }): this;
  withLogConsumer(consumer: (stream: Readable) => unknown): this;
  withWaitStrategy(strategy: unknown): this;
  withStartupTimeout(timeoutMs: number): this;
  start(): Promise<{ getId(): string }>;
}

/** The engine's own handle, which unlike Testcontainers' can send a signal and tell the exit code. */
export interface EngineContainer {
  kill(options: { signal: string }): Promise<unknown>;
  wait(): Promise<{ StatusCode: number }>;
  remove(options: { force: boolean; v: boolean }): Promise<unknown>;
}

export interface Testcontainers {
  GenericContainer: new (image: string) => ContainerBuilder;
  Wait: { forOneShotStartup(): unknown; forLogMessage(message: string): unknown };
  /** Rejects if no engine answers. */
  getContainerRuntimeClient(): Promise<{ container: { getById(id: string): EngineContainer } }>;
}

/** Installs it at the first call in a checkout. The scripts that are skipped only build optional SSH addons. */
export function loadTestcontainers(): Testcontainers {
  const folder = fileURLToPath(new URL('.', import.meta.url));
  // npm writes this file last, so an interrupted install is done again.
  if (!existsSync(join(folder, 'node_modules', '.package-lock.json'))) {
    execFileSync('npm', ['ci', '--prefix', '.', '--ignore-scripts', '--no-audit', '--no-fund'], {
      cwd: folder,
      shell: process.platform === 'win32',
    });
  }
  return createRequire(import.meta.url)('testcontainers') as Testcontainers;
}
