import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.neo4j.server.Neo4jCommunity;

/** Runs Neo4j until the file in the property graphkit.sentinel is deleted, then stops it cleanly. */
class Launcher {
    public static void main(String[] arguments) {
        var sentinel = Path.of(System.getProperty("graphkit.sentinel"));
        Thread.ofPlatform().daemon().start(() -> {
            while (!Files.notExists(sentinel)) {
                LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
            }
            System.exit(0); // runs Neo4j's shutdown hook, as SIGTERM does
        });
        Neo4jCommunity.main(arguments);
    }
}
