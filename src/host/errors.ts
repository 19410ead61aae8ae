/** A mistake that the user can mend. Its message is one line, with the cause and the fix. */
export class UserError extends Error {
  override readonly name = 'OttlaError';
  /** Stable, for programs: `OTTLA_PORT_IN_USE`, `OTTLA_BAD_SETTING`. */
  readonly code: `OTTLA_${string}`;

  constructor(code: `OTTLA_${string}`, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** Guards against our own mistakes, never against input. A broken invariant stops the broker. */
export function invariant(holds: unknown, statement: string): asserts holds {
  if (!holds) throw new Error(`Broken invariant: ${statement}`);
}

/** `ENOENT` and the like, if the OS raised this error. Node's own errors fail `instanceof` inside Jest. */
export function systemErrorCode(error: unknown): string | undefined {
  const { code, syscall } = (error ?? {}) as { code?: unknown; syscall?: unknown };
  return typeof code === 'string' && typeof syscall === 'string' ? code : undefined;
}

/** A passing shortage, after which nothing on disk is in doubt. */
export function isOutOfDescriptors(error: unknown): boolean {
  return systemErrorCode(error) === 'EMFILE' || systemErrorCode(error) === 'ENFILE';
}

export function messageOf(error: unknown): string {
  const { message } = (error ?? {}) as { message?: unknown };
  return typeof message === 'string' ? message : String(error);
}

/** An error shaped like the OS's, for a simulated disk and for a file that changed under us. */
export function systemError(code: string, syscall: string, subject: string): Error {
  return Object.assign(new Error(`${code}: ${syscall}: ${subject}`), { code, syscall });
}
