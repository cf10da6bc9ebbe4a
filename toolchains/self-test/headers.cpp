#include <cmath>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>
