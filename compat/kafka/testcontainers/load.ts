/**
 * Testcontainers is not in the root install, so its types are not available, and the part that the suite uses is
 * declared here.
 */
import { createRequire } from 'node:module';
import type { Readable } from 'node:stream';
import { installWorkspaces } from '../../harness/workspaces.ts';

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

export function loadTestcontainers(): Testcontainers {
  installWorkspaces();
  return createRequire(import.meta.url)('testcontainers') as Testcontainers;
}
