/** The registry's refusals, with Confluent's error codes. The first three digits of a code are its HTTP status. */
import { UserError } from '../host/errors.ts';

export const RegistryCode = {
  BAD_REQUEST: 400,
  FORBIDDEN: 40301,
  SUBJECT_NOT_FOUND: 40401,
  VERSION_NOT_FOUND: 40402,
  SCHEMA_NOT_FOUND: 40403,
  SUBJECT_SOFT_DELETED: 40404,
  SUBJECT_NOT_SOFT_DELETED: 40405,
  VERSION_SOFT_DELETED: 40406,
  VERSION_NOT_SOFT_DELETED: 40407,
  NO_SUBJECT_CONFIG: 40408,
  NO_SUBJECT_MODE: 40409,
  INCOMPATIBLE_SCHEMA: 40901,
  UNPROCESSABLE: 422,
  INVALID_SCHEMA: 42201,
  INVALID_VERSION: 42202,
  INVALID_COMPATIBILITY_LEVEL: 42203,
  INVALID_MODE: 42204,
  OPERATION_NOT_PERMITTED: 42205,
  REFERENCE_EXISTS: 42206,
  INVALID_SUBJECT: 42208,
  SCHEMA_TOO_LARGE: 42209,
  CONTEXT_NOT_EMPTY: 42211,
  STORE_ERROR: 50001,
  OPERATION_TIMEOUT: 50002,
} as const;

export class RegistryError extends UserError {
  readonly errorCode: number;

  constructor(name: keyof typeof RegistryCode, message: string, options?: ErrorOptions) {
    super('OTTLA_REGISTRY', message, options);
    this.errorCode = RegistryCode[name];
  }
}
