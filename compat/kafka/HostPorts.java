import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;

/**
 * The container's end of host-ports.ts, which describes the tunnel. It runs in Kafka's own JVM, because the image has
 * no other program that relays connections.
 *
 * The arguments are the tunnel's port, the host's ports with commas between them, and then a main class with its own
 * arguments.
 */
public class HostPorts {
    interface Work {
        void run() throws IOException;
    }

    public static void main(String[] args) throws Exception {
        var tunnel = new ServerSocket(Integer.parseInt(args[0]));
        for (String port : args[1].split(",")) {
            var server = new ServerSocket(Integer.parseInt(port), 0, InetAddress.getByName("127.0.0.1"));
            inBackground(() -> {
                while (true) relay(server.accept(), tunnel.accept());
            });
        }
        Object rest = Arrays.copyOfRange(args, 3, args.length);
        Class.forName(args[2]).getMethod("main", String[].class).invoke(null, rest);
    }

    static void relay(Socket inner, Socket outer) {
        inBackground(() -> {
            try (inner; outer) {
                inner.setTcpNoDelay(true);
                outer.setTcpNoDelay(true);
                new DataOutputStream(outer.getOutputStream()).writeShort(inner.getLocalPort());
                inBackground(() -> {
                    try {
                        inner.getInputStream().transferTo(outer.getOutputStream());
                    } finally {
                        outer.shutdownOutput();
                    }
                });
                outer.getInputStream().transferTo(inner.getOutputStream());
            }
        });
    }

    static void inBackground(Work work) {
        var thread = new Thread(() -> {
            try {
                work.run();
            } catch (IOException closed) {
                // Kafka sees that its connection has closed, and connects again.
            }
        });
        thread.setDaemon(true);
        thread.start();
    }
}
