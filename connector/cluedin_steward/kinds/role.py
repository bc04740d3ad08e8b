"""What a field is for, where its type does not say."""

from enum import Enum


class Role(str, Enum):
    GIVEN_NAME = "given_name"
    MIDDLE_NAME = "middle_name"
    FAMILY_NAME = "family_name"
    OTHER_NAME = "other_name"
    RELATED = "related"
    """The name of someone else, such as a manager or an employer."""
    HONORIFIC = "honorific"
    GENDER = "gender"
    BIRTH_DATE = "birth_date"
    BIRTH_PLACE = "birth_place"
    NATIONALITY = "nationality"
    AGE = "age"
    JOB_TITLE = "job_title"
    CITY = "city"
    REGION = "region"
    LATITUDE = "latitude"
    LONGITUDE = "longitude"
    TAX_ID = "tax_id"
    PRODUCT_CODE = "product_code"
    SHARED = "shared"
    """An identifier that different people share, such as a household's or a policy's."""
    TITLE = "title"
    """The name of a thing, such as a product or a book."""
    BRAND = "brand"
    PRICE = "price"
    YEAR = "year"
    DESCRIPTION = "description"
    LIST = "list"
    CATEGORY = "category"

    def __str__(self) -> str:
        return self.value
