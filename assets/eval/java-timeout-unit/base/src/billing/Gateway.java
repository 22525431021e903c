package billing;

import java.net.URI;
import java.net.http.HttpRequest;

public final class Gateway {
    private final Settings settings;

    public Gateway(Settings settings) {
        this.settings = settings;
    }

    HttpRequest charge(String json) {
        return HttpRequest.newBuilder(URI.create(settings.gatewayUrl() + "/charges"))
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(json))
                .build();
    }
}
