/** The state of a translation: the variables that are left, and the settings, users and log lines derived so far. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { systemErrorCode } from '../../host/errors.ts';
import { decodeText, isUndecoded, NOT_UTF8 } from '../../host/text.ts';
import { type Environment, IMAGE_ROOT_VARIABLE, readVariable } from '../environment.ts';
import { badSetting } from '../errors.ts';
import type { ConfigInput } from '../input.ts';
import { gatherSettings } from '../resolve.ts';
import type { ImageUser } from '../security/input.ts';
import type { Setting, Settings } from '../settings.ts';

export class Draft {
  /** The input for `resolveConfig`. Its environment is a copy, from which `take` removes variables. */
  readonly input: ConfigInput & {
    environment: Environment;
    imageSettings: Setting[];
    imageUsers: ImageUser[];
    imageWarnings: string[];
  };
  /** The names of the variables that have been taken. */
  readonly applied: string[] = [];
  /** Lines for the log that are not warnings. */
  readonly notes: string[] = [];
  /** The root of the container's file system. This is undefined outside the image. */
  readonly root: string | undefined;

  constructor(given: ConfigInput) {
    const environment = { ...given.environment };
    this.input = { ...given, environment, imageSettings: [], imageUsers: [], imageWarnings: [] };
    this.root = readVariable(environment, IMAGE_ROOT_VARIABLE);
  }

  /** The names of the variables that are left and are not blank. */
  get variables(): string[] {
    return Object.keys(this.input.environment)
      .filter((variable) => this.read(variable))
      .sort();
  }

  read(variable: string): string | undefined {
    return readVariable(this.input.environment, variable);
  }

  /** Returns a variable's value and removes the variable, so that no later step reports it as unknown. */
  take(variable: string): string | undefined {
    const value = this.read(variable);
    delete this.input.environment[variable];
    if (value !== undefined) this.applied.push(variable);
    return value;
  }

  /** Like `take`, but `<variable>_FILE` takes precedence. It names a file that holds the value, such as a secret. */
  takeSecret(variable: string): string | undefined {
    const value = this.take(variable);
    const path = this.take(`${variable}_FILE`);
    if (path === undefined) return value;
    let text;
    try {
      text = decodeText(readFileSync(path));
    } catch (error) {
      // The path is not repeated, because the user may have put the secret itself there.
      throw badSetting(
        `${variable}_FILE names a file that cannot be read (${systemErrorCode(error) ?? 'not a path'}); mount it there, or correct the path.`,
      );
    }
    if (isUndecoded(text)) throw badSetting(`The file that ${variable}_FILE names ${NOT_UTF8}.`);
    return text.trim();
  }

  set(name: string, text: string, rank: number, label: string): void {
    this.input.imageSettings.push({ name, text, rank, label });
  }

  warn(message: string): void {
    this.input.imageWarnings.push(message);
  }

  /** Returns the settings of all sources, as they stand now. */
  settings(): Settings {
    return gatherSettings(this.input, []);
  }

  /** Returns the real path of one of the image's paths. */
  path(imagePath: string): string {
    return join(this.root ?? '/', imagePath);
  }
}
