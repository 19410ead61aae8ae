/** A problem that the user can fix. The message is one line, and names the cause and the fix. */
export class UserError extends Error {
  override readonly name = 'OttlaError';
  /** A stable code for programs to test, such as `OTTLA_PORT_IN_USE` or `OTTLA_BAD_SETTING`. */
  readonly code: `OTTLA_${string}`;

  constructor(code: `OTTLA_${string}`, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/**
 * Asserts against bugs in the broker, and must never be used to validate input. A broken invariant stops the broker.
 */
export function invariant(holds: unknown, statement: string): asserts holds {
  if (!holds) throw new Error(`Broken invariant: ${statement}`);
}

/**
 * Returns the code, such as `ENOENT`, if the OS raised the error. It tests fields, because Node's own errors fail
 * `instanceof` inside Jest.
 */
export function systemErrorCode(error: unknown): string | undefined {
  const { code, syscall } = (error ?? {}) as { code?: unknown; syscall?: unknown };
  return typeof code === 'string' && typeof syscall === 'string' ? code : undefined;
}

/** Whether the OS has run out of file descriptors. The shortage is temporary, and leaves the files on disk intact. */
export function isOutOfDescriptors(error: unknown): boolean {
  return systemErrorCode(error) === 'EMFILE' || systemErrorCode(error) === 'ENFILE';
}

export function messageOf(error: unknown): string {
  const { message } = (error ?? {}) as { message?: unknown };
  return typeof message === 'string' ? message : String(error);
}

/**
 * Creates an error that looks like one from the OS, for a simulated disk or a file that another program has changed.
 */
export function systemError(code: string, syscall: string, subject: string): Error {
  return Object.assign(new Error(`${code}: ${syscall}: ${subject}`), { code, syscall });
}
