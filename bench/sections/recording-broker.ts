/**
 * The broker that the `recording` section measures. `recording` starts it as the library and the command line do, with
 * the activity and the test kit. `bare` starts the same broker with neither, which no user can do.
 */
import { realHost } from '../../src/broker/real-host.ts';
import { startService } from '../../src/cluster/service.ts';
import { readLibraryOptions } from '../../src/config/library-options.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { silentLogger } from '../../src/host/logger.ts';
import { startWithKit } from '../../src/testing/kit.ts';

const [mode, host, port, dataDir] = process.argv.slice(2);
const options = readLibraryOptions({ host, port: Number(port), dataDir });
if (mode === 'recording') {
  await startWithKit(options);
} else {
  const config = resolveConfig(options.input);
  await startService({ config, host: realHost(config, false), logger: silentLogger });
}
