// Each kernel makes one pixel of a grey image.

static float at(global const float *image, int x, int y) {
    int width = get_global_size(0), height = get_global_size(1);
    return image[clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)];
}

#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))
#define HERE (Y * get_global_size(0) + X)

kernel void blur(global const float *in, global float *out) {
    const float weights[7] = {1, 6, 15, 20, 15, 6, 1};
    float sum = 0;
    for (int dy = -3; dy <= 3; dy++)
        for (int dx = -3; dx <= 3; dx++)
            sum += weights[dy + 3] * weights[dx + 3] * at(in, X + dx, Y + dy);
    out[HERE] = sum / 4096;
}

kernel void find_edges(global const float *in, global float *out) {
    float across = 0, down = 0;
    for (int d = -1; d <= 1; d++) {
        float weight = d ? 1 : 2;
        across += weight * (at(in, X + 1, Y + d) - at(in, X - 1, Y + d));
        down += weight * (at(in, X + d, Y + 1) - at(in, X + d, Y - 1));
    }
    out[HERE] = sqrt(across * across + down * down);
}

kernel void tone_map(global const float *in, global float *out) {
    float light = 4 * in[HERE];
    out[HERE] = sqrt(light / (1 + light));
}
