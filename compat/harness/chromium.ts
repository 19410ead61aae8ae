/** Finds the Chromium that the console's tests and benchmark drive. */
import fs from 'node:fs';
import path from 'node:path';

export function chromiumOptions(): { executablePath: string | undefined; args: string[] } {
  const candidates = (process.env.PATH ?? '')
    .split(path.delimiter)
    .flatMap((directory) =>
      ['chromium', 'chromium-browser', 'google-chrome'].map((name) => path.join(directory, name)),
    );
  return {
    // Without a path, Playwright uses the browser from `npx playwright install chromium`.
    executablePath: process.env.OTTLA_CHROMIUM ?? candidates.find((file) => fs.existsSync(file)),
    args: ['--disable-gpu', '--disable-quic'],
  };
}
