package billing;

import java.util.Properties;

public final class Settings {
    private final Properties properties;

    public Settings(Properties properties) {
        this.properties = properties;
    }

    public String gatewayUrl() {
        return properties.getProperty("gateway.url");
    }

    /** How long to wait for the gateway, in seconds. */
    public long gatewayTimeout() {
        return Long.parseLong(properties.getProperty("gateway.timeout", "30"));
    }
}
